"""Process trees, ranks, threads, and machines where CUDA is amiss."""

import os

import pytest

from profiling import HANG_SECONDS, finish, sums
from replays import mpirun, torchrun, wait_until


def finished(report):
    return sorted(process["finished"] for process in report["processes"])


@pytest.mark.parametrize(
    ("scenario", "output", "launches"),
    [
        ("forks_before_cuda", sums(2, 3), 5),
        ("forks_after_cuda", sums(3) + "child\n" + sums(2), 6),
    ],
)
def test_children_are_traced_apart(gprof, scenario, output, launches):
    run = gprof.scenario(scenario)
    assert run.stdout == output
    assert run.report.launches() == {"add_one": launches}
    assert finished(run.report) == [True, True]


def test_exec_keeps_both_programs_work(gprof):
    run = gprof.scenario("execs")
    assert run.stdout == sums(3, 2)
    assert run.report.launches() == {"add_one": 5}
    assert finished(run.report) == [False, True]


def test_a_wrapper_may_change_folder(gprof):
    wrapper = ["sh", "-c", 'cd / && "$@" && "$@"', "sh", *gprof.program("repeat 2 device")]
    assert gprof.run(gprof.bin / "gprof-collect", "-o", gprof.trace.name, *wrapper).status == 0
    assert gprof.report().launches() == {"add_one": 4}
    assert os.listdir(gprof.folder) == [gprof.trace.name]


def test_a_child_may_outlive_the_launcher(gprof):
    process = gprof.start([*gprof.collector("--mode", "trace"), *gprof.program("leaves_a_child")])
    process.wait(HANG_SECONDS)
    assert "keep" in finish(process).stderr
    wait_until(lambda: gprof.report()["complete"])
    assert gprof.report().launches() == {"add_one": 7}


@pytest.mark.parametrize("job", [mpirun, torchrun])
@pytest.mark.parametrize("inside", [True, False], ids=["in each rank", "around the job"])
def test_ranks_share_one_trace(gprof, job, inside):
    prefix = [*job(3), *gprof.collector()] if inside else [*gprof.collector(), *job(3)]
    ending = gprof.run(*prefix, *gprof.program("repeat 50 device"))
    report = gprof.report()
    assert (ending.status, ending.stdout) == (0, sums(50) * 3), ending.stderr
    assert report["complete"]
    assert {0, 1, 2} <= {process["rank"] for process in report["processes"]}
    assert report.launches() == {"add_one": 150}
    assert report.kernel("add_one")["global_load_sectors"] == 128
    assert len(report["gpus"]) == 1
    assert ending.stderr.count("Full report") >= 1
    assert os.listdir(gprof.folder) == [gprof.trace.name]


def test_short_lived_threads_cost_no_buffer_each(gprof):
    few = gprof.scenario("short_lived_threads 5", "--mode", "trace")
    many = gprof.scenario("short_lived_threads 500", "--mode", "trace")
    assert many.stdout == sums(501)
    assert many.report.launches() == {"add_one": 501}
    assert many.figures("peak_kb")[0] - few.figures("peak_kb")[0] < 500 * 50
