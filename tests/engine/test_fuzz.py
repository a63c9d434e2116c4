"""Each fuzz target, for a few seeded iterations. docs/develop/testing.md has longer runs."""

import re
import subprocess

import pytest

from support.drivers import ENGINE, Build, can_build

pytestmark = pytest.mark.slow

RUNS = {"wire": 5000, "link": 3000}
USUAL_RUNS = 200  # for targets that allocate whole flows
TARGETS = sorted(source.stem for source in (ENGINE / "fuzz").glob("*.c"))


@pytest.fixture(scope="session")
def fuzzers(build_root, tmp_path_factory):
    source = "int LLVMFuzzerTestOneInput(const char *bytes, long size) { return 0; }"
    flags = "-fsanitize=fuzzer,address,undefined"
    if not can_build(tmp_path_factory.mktemp("probe"), "clang", flags, source):
        pytest.skip("needs clang and its libFuzzer (Debian: clang, libclang-rt-dev)")
    return Build(build_root / "engine-fuzz", "-f", "fuzz/fuzz.mk")


@pytest.mark.timeout(600)  # the first one builds them
@pytest.mark.parametrize("target", TARGETS)
def test_fuzz_target(fuzzers, target, tmp_path):
    runs = RUNS.get(target, USUAL_RUNS)
    command = [fuzzers.program(f"fuzz-{target}"), f"-runs={runs}", "-seed=1"]
    command += ["-len_control=0", "-max_len=512", "-timeout=60"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stderr[-4000:]
    edges = [int(found) for found in re.findall(r"cov: (\d+)", done.stderr)]
    assert f"Done {runs} runs" in done.stderr
    assert edges[-1] > edges[0]


def test_the_other_tests_run_under_the_sanitizers(sanitized):
    if sanitized is None:
        pytest.skip("ran without ASan and UBSan: the C compiler lacks libasan or libubsan")
    program = sanitized.program("count").read_bytes()
    assert b"__asan_report_load" in program
    assert b"__ubsan_handle_add_overflow_abort" in program
