// Keeps the page of a test up to date. A reload would take the focus away from its Stop button.
"use strict";

const address = document.querySelector("form.progress").action;

function write(id, text) {
  const element = document.getElementById(id);
  // A screen reader would announce even the same words again.
  if (element.textContent !== text) element.textContent = text;
}

async function follow() {
  try {
    const reply = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(15000) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const share = page.getElementById("share");
    if (!share && reply.status < 500) return location.replace(address); // The test has ended.
    for (const id of ["status", "task"]) write(id, page.getElementById(id).textContent);
    if (share.hasAttribute("value")) document.getElementById("share").value = share.value;
  } catch {
    write("status", "The site does not answer; trying again");
  }
  setTimeout(follow, 1000);
}

setTimeout(follow, 300);
