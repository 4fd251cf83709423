"""What the tests of measuring share."""

import contextlib
import shutil
import sys
import time
from pathlib import Path

import pytest

from profiling import HANG_SECONDS

# add_one reads 1,024 integers, and the wide kernels one for each of 2**22 threads.
ADD_ONE_SECTORS = 1024 * 4 // 32
WIDE_SECTORS = 2**22 * 4 // 32
# read_by_index reads its indices in order, and then a sector for each of them.
SCATTERED_SECTORS = WIDE_SECTORS + 2**22


def skipped(code):
    return {"counters": code, "source": code}


def ratios(report):
    return [(each["rule"], each["ratio"]) for each in report.line_warnings()]


def small_budget(gprof, seconds):
    """Options that keep a test short on the stand-in. A real replay needs that long to start."""
    return [] if gprof.on_gpu else ["--budget", seconds]


def mpirun(ranks):
    if not shutil.which("mpirun"):
        pytest.skip("needs Open MPI")
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks]


def torchrun(ranks, *options):
    pytest.importorskip("torch")
    module = [sys.executable, "-m", "torch.distributed.run"]
    alone = ["--standalone", "--local-addr=127.0.0.1"]
    return [*module, *(options or alone), "--no-python", "--nproc-per-node", ranks]


def replay_processes(gprof):
    """Those of this test, known by their folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_replay = (process / "exe").readlink().name == "gprof-measure"
            if is_replay and (process / "cwd").samefile(gprof.folder):
                found.append(int(process.name))
    return found


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def names_of_children(parent):
    """By their ids; those of all its threads."""
    names = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, _, rest = stat.read_text().rpartition(") ")
            if int(rest.split()[1]) == parent:
                names[int(stat.parent.name)] = name.partition(" (")[2]
    return names


def children_of(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children")
    if not children.exists():
        pytest.skip("this kernel lists no children")
    return [int(word) for word in children.read_text().split()]


def wait_until_signals_are_taken(launcher):
    """By the launcher and its children. Before that, another would merge with the first."""

    def has_none_pending(pid):
        with contextlib.suppress(OSError):
            return "ShdPnd:\t0000000000000000" in Path(f"/proc/{pid}/status").read_text()
        return True

    wait_until(lambda: all(map(has_none_pending, [launcher, *children_of(launcher)])))
