import fcntl
import shutil
import subprocess

import pytest

from support import live, release


@pytest.fixture
def today(tmp_path):
    return release.Version(live.ROOT, tmp_path / "today")


@pytest.fixture(scope="session")
def released_tree():
    """The release's source and engine. They are kept in build/ for later runs."""
    find = ["git", "-C", live.ROOT, "cat-file", "-e", f"{release.COMMIT}^{{commit}}"]
    if not shutil.which("git") or subprocess.run(find, capture_output=True).returncode:
        pytest.skip(f"needs git and the history back to release {release.COMMIT}")
    tree = live.ROOT / "build" / f"release-{release.COMMIT}"
    tree.parent.mkdir(exist_ok=True)
    with tree.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Parallel workers share one build.
        if not tree.exists():
            draft = tree.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            release.build(draft)
            draft.rename(tree)
    return tree


@pytest.fixture(params=["release leads", "today leads"])
def versions(request, released_tree, today, tmp_path):
    """The version that leads a run, and the version at the other end."""
    released = release.Version(released_tree, tmp_path / "released")
    return (released, today) if request.param == "release leads" else (today, released)
