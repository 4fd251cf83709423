#!/usr/bin/env python3
"""Long and rough runs on a GPU: 30 million launches, 1,000 windows, and kills at random moments.

Exits 1 at the first thing that is lost, grows, does not open or is left running.
"""

import argparse
import contextlib
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from profiling import SOURCE, Profiler, finish, sums  # noqa: E402
from replays import names_of_children, wait_until  # noqa: E402

PARTS = 10
GRAPH_KERNELS = 100  # as the scenario has it
SINGLE_KERNELS = 20
MOST_GROWTH_MIB = {"peak_kb": 48, "device_kb": 16}
MOST_GROWTH_OVER_WINDOWS_MIB = 4
WATCHED = "runs_until_told 1000"
ENDLESS = f"floods_graphs 1000000 100 {SINGLE_KERNELS}"


def follow_memory(process):
    """Prints each figure as it comes, so that a run that is cut short still tells something."""
    start = time.monotonic()
    memory = {name: [] for name in MOST_GROWTH_MIB}
    for line in process.stderr:
        print(f"{time.monotonic() - start:6.1f} s  {line}", end="")
        name, _, kb = line.partition(" ")
        if name in memory:
            memory[name].append(int(kb) / 1024)
    return memory


def soak(gprof, launches):
    rounds = launches // (GRAPH_KERNELS + SINGLE_KERNELS) // PARTS * PARTS
    expected = {"empty": rounds * GRAPH_KERNELS, "add_one": rounds * SINGLE_KERNELS}
    program = gprof.program(f"floods_graphs {PARTS} {rounds // PARTS} {SINGLE_KERNELS}")
    process = gprof.start([*gprof.collector("--quiet"), *program])
    memory = follow_memory(process)
    ending = finish(process)
    report = gprof.report()
    calls = report.totals("api_calls")
    print(f"recorded {report.launches()} of {expected}")
    print(f"{gprof.trace.stat().st_size / sum(expected.values()):.2f} bytes a launch")

    assert (ending.status, ending.stdout) == (0, sums(expected["add_one"]))
    assert report["complete"], report["losses"]
    assert report.launches() == expected
    assert report["invalid_times"] == 0
    assert report["time"]["source_share"] >= 0.95, report["not_measured"]
    assert calls["cuGraphLaunch"] == rounds
    assert calls["cuLaunchKernel"] == expected["add_one"] + GRAPH_KERNELS  # the captured ones
    growth = {name: used[-1] - used[0] for name, used in memory.items()}
    print(f"host memory grew by {growth['peak_kb']:.1f} MiB, device by {growth['device_kb']:.1f}")
    for name, grown in growth.items():
        assert grown <= MOST_GROWTH_MIB[name], name


def resident_mib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def watch(gprof, windows):
    """Memory and disk after the last window, against those after the first tenth."""
    period = 1
    (gprof.folder / "watched").mkdir()
    own = Profiler(gprof.bin.parent, gprof.folder / "watched", gprof.on_gpu)
    own.options = gprof.options
    collector = own.collector("--quiet", "--mode", "watch", "--window", "0.2", "--every", period)
    job = own.start([*collector, "sh", "-c", 'echo $$; exec "$@"', "sh", *own.program(WATCHED)])
    program = int(job.stdout.readline())

    def use_after(count):
        time.sleep(count * period)
        parts = own.folder.glob("*.parts/*")
        use = {"program": resident_mib(program), "gprof-collect": resident_mib(job.pid), "disk": 0}
        for part in parts:
            with contextlib.suppress(OSError):
                use["disk"] += part.stat().st_size / 2**20
        if gprof.on_gpu:
            query = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits"
            use["device"] = sum(map(int, own.run(*query.split()).stdout.split()))
        print("MiB:", ", ".join(f"{name} {mib:.2f}" for name, mib in use.items()))
        return use

    early, late = use_after(windows / 10), use_after(windows * 9 / 10)
    (own.folder / "stop").touch()
    ending = finish(job)
    report = own.report()
    print(f"{len(report['windows'])} summaries, in a trace of {own.trace.stat().st_size} bytes")
    assert (ending.status, ending.stdout) == (0, "running\nright\n")
    assert report["complete"], report["losses"]
    assert len(report["windows"]) >= min(0.9 * windows, 384)
    for name, used in late.items():
        assert used - early[name] <= MOST_GROWTH_OVER_WINDOWS_MIB, name


def kill_while_running(gprof, seed, latest):
    """Kills the whole group, the launcher alone or the program alone. Returns what was found."""
    chance = random.Random(seed)
    victim = chance.choice(["group", "launcher", "program"])
    options = chance.choice([[], ["--no-replay"], ["--mode", "addresses"], ["--mode", "trace"]])
    script = 'echo $$; exec "$@"'
    program = ["sh", "-c", script, "sh", *gprof.program(ENDLESS)]
    process = gprof.start([*gprof.collector("--quiet", *options), *program])
    child = int(process.stdout.readline())
    time.sleep(chance.uniform(0, latest))
    if victim == "program":
        os.kill(child, signal.SIGKILL)
    else:
        if victim == "launcher":
            process.kill()
            wait_until(lambda: not is_running(Path(f"/proc/{child}/stat")))
        os.killpg(process.pid, signal.SIGKILL)
    assert finish(process).status == -signal.SIGKILL, seed

    report = gprof.report()
    assert not report["complete"], seed
    return "with kernels" if report["kernels"] else "before any kernel was written"


def replays_of(launcher):
    children = names_of_children(launcher)
    return [Path(f"/proc/{pid}/stat") for pid, name in children.items() if name == "gprof-measure"]


def is_running(stat):
    with contextlib.suppress(OSError):
        return stat.read_text().rpartition(") ")[2][0] != "Z"
    return False


def kill_while_replaying(gprof, seed, latest):
    """Ends the launcher once it has started a replay. No launch is lost, and nothing lives on."""
    chance = random.Random(seed)
    fatal = chance.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
    process = gprof.start([*gprof.collector("--quiet"), *gprof.program("repeat 3 device")])
    assert process.stdout.readline() == sums(3), seed
    replays = []
    while not replays and process.poll() is None:
        replays = replays_of(process.pid)
    time.sleep(chance.uniform(0, latest / 3))
    process.send_signal(fatal)
    finish(process)

    wait_until(lambda: not any(map(is_running, replays)))
    report = gprof.report()
    assert report.launches() == {"add_one": 3}, seed
    return "measured" if report["time"]["source_share"] else "not yet measured"


def kill_many(gprof, kill, arguments):
    def in_own_folder(seed):
        with tempfile.TemporaryDirectory(dir=gprof.folder) as folder:
            own = Profiler(gprof.bin.parent, Path(folder), gprof.on_gpu)
            own.options = gprof.options
            return kill(own, seed, arguments.latest)

    with ThreadPoolExecutor(arguments.at_once) as pool:
        found = Counter(pool.map(in_own_folder, range(arguments.kills)))
    print(f"{kill.__name__}: {found.total()} traces opened: {dict(found)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--launches", type=int, default=30_000_000)
    parser.add_argument("--windows", type=int, default=1000, help="of --mode watch")
    parser.add_argument("--kills", type=int, default=50, help="of each kind")
    parser.add_argument("--at-once", type=int, default=1, help="runs to kill side by side")
    parser.add_argument("--latest", type=float, default=3, help="of a kill, in seconds")
    parser.add_argument("--cupti", type=Path, help="another release's CUPTI library")
    parser.add_argument("--stand-in", action="store_true", help="use no GPU")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    with tempfile.TemporaryDirectory() as folder:
        gprof = Profiler(arguments.build.resolve(), Path(folder), on_gpu=not arguments.stand_in)
        if arguments.cupti:
            gprof.options = ["--cupti", arguments.cupti.resolve()]
        if arguments.launches:
            soak(gprof, arguments.launches)
        if arguments.windows:
            watch(gprof, arguments.windows)
        if arguments.kills:
            kill_many(gprof, kill_while_running, arguments)
            kill_many(gprof, kill_while_replaying, arguments)


if __name__ == "__main__":
    main()
