"""gprof_cuda.capture."""

import sys

import pytest

BLOCKS = """
import gprof_cuda
from cuda_kernels import empty, wait

empty()
for _ in range(2):
    try:
        with gprof_cuda.capture():
            empty()
            with gprof_cuda.capture():
                empty()
            empty(); wait()
            raise KeyError
    except KeyError:
        empty()
wait()
print("done")
"""
BEFORE_CUDA = """
import sys, gprof_cuda

with gprof_cuda.capture():
    print("libcuda" in open("/proc/self/maps").read(), "pyarrow" in sys.modules)
    from cuda_kernels import empty, wait
    empty(); empty(); wait()
empty(); wait()
with gprof_cuda.capture():
    empty(); wait()
"""
SWITCHES = [["--profile-from-start", "off"], ["--capture-range", "gprof_cuda.capture"]]


@pytest.mark.parametrize("switch", SWITCHES)
def test_only_the_blocks_are_recorded(programs, switch):
    run = programs.profile_unchanged([sys.executable, "-c", BLOCKS], "--mode", "trace", *switch)
    assert run.report["complete"]
    assert run.report.launches() == {"empty": 2 * 3}


def test_a_block_does_not_start_cuda(programs):
    command = [sys.executable, "-c", BEFORE_CUDA]
    run = programs.profile_unchanged(command, "--mode", "trace", *SWITCHES[0])
    assert run.stdout == "False False\n"
    assert run.report["complete"]
    assert run.report.launches() == {"empty": 3}


def test_without_the_option_it_says_that_all_is_recorded(programs):
    run = programs.profile([sys.executable, "-c", BLOCKS], "--mode", "trace")
    assert run.report.launches() == {"empty": 1 + 2 * 4}
    assert run.stderr.count("add --profile-from-start off") == 1


def test_it_needs_no_driver(programs):
    programs.environment.pop("LD_LIBRARY_PATH", None)
    program = "import gprof_cuda\nwith gprof_cuda.capture(): print('ran')"
    assert (
        programs.profile_unchanged([sys.executable, "-c", program], *SWITCHES[0]).stdout == "ran\n"
    )
