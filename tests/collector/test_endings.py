"""However a program ends, it ends as it does alone, and its trace opens."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from chunks import CALLS, STACKS, count_records
from profiling import finish, sums
from replays import ADD_ONE_SECTORS, children_of, skipped, wait_until, wait_until_signals_are_taken


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("_exit", 5),
        ("abort", -signal.SIGABRT),
        ("segfault", -signal.SIGSEGV),
        ("kill", -signal.SIGKILL),
        ("kill-group", -signal.SIGKILL),
        ("kill-group hung", -signal.SIGKILL),
    ],
)
def test_a_sudden_end_keeps_the_work_of_a_second_before(gprof, how, status):
    run = gprof.scenario(f"dies {how}")
    assert run.status == status
    assert not run.report["complete"]
    assert run.report.kernel("add_one")["timed_launches"] == 100
    launcher_was_killed = how.startswith("kill-group")
    assert run.report.skips("add_one") == (skipped("run-ended") if launcher_was_killed else {})


@pytest.mark.parametrize("mode", ["trace", "auto"])
def test_a_kill_keeps_the_work_that_finished_behind_a_running_kernel(gprof, mode):
    report = gprof.scenario("works_behind_hung_kernel 1000", "--mode", mode).report
    assert not report["complete"]
    assert report.kernel("add_one")["timed_launches"] == 1000


def test_behind_several_unfinished_kernels_a_kill_costs_only_the_times(gprof):
    report = gprof.scenario("works_behind_hung_kernel 1000 queued", "--mode", "trace").report
    assert report.launches() == {"add_one": 1000, "raise_flag": 1, "empty": 1}
    assert "999 launches had finished behind" in " ".join(report["losses"])


@pytest.mark.parametrize("queued", ["", "queued"])
def test_saving_that_work_costs_no_launch_its_time(gprof, queued):
    run = gprof.scenario(f"works_behind_hung_kernel 1000 released {queued}")
    assert run.report["complete"]
    assert run.report.kernel("add_one")["launches"] == 1000
    assert all(each["timed_launches"] == each["launches"] for each in run.report["kernels"])
    (waited,) = run.figures("nanoseconds")
    assert run.report.kernel("wait_for_flag")["total_ns"] == pytest.approx(waited, rel=0.05)


def test_a_persistent_kernel_does_not_hold_back_a_long_run(gprof):
    report = gprof.scenario("works_behind_hung_kernel 400000 queued", "--mode", "trace").report
    assert report.launches()["add_one"] == 400_000
    assert report.kernel("add_one")["timed_launches"] > 390_000
    assert report.kernel("wait_for_flag")["median_ns"] is None


def kill_by_name(launcher, number):
    for pid in [launcher, *children_of(launcher)]:
        if Path(f"/proc/{pid}/exe").resolve().name == "gprof-collect":
            os.kill(pid, number)


def test_rare_and_repeated_signals_reach_the_program_once_each(gprof):
    script = 'trap "echo got" USR1 35; echo ready; while ! read -r _; do :; done'
    process = gprof.start([*gprof.collector(), "sh", "-c", script], stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    for send, number in [(os.killpg, signal.SIGUSR1), (os.kill, signal.SIGUSR1), (os.kill, 35)]:
        send(process.pid, number)
        assert process.stdout.readline() == "got\n"
        wait_until_signals_are_taken(process.pid)
    process.stdin.write("end\n")
    assert finish(process).stdout == ""


def start_until_ready(gprof, words):
    process = gprof.start([*gprof.collector(), *gprof.program(words)])
    assert [process.stdout.readline() for _ in range(2)] == [sums(3), "ready\n"]
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg, kill_by_name])
def test_a_signal_reaches_the_program_once(gprof, number, send):
    process = start_until_ready(gprof, "handles_signals")
    send(process.pid, number)
    os.kill(process.pid, signal.SIGRTMIN)  # passed on after any duplicate
    ending = finish(process)
    assert (ending.status, ending.stdout) == (7, "signals 1\n")
    assert gprof.report()["complete"]


def test_a_batch_system_may_terminate_and_then_kill(gprof):
    process = start_until_ready(gprof, "handles_signals")
    os.killpg(process.pid, signal.SIGTERM)
    wait_until_signals_are_taken(process.pid)
    wait_until(lambda: gprof.report().launches() == {"add_one": 3})
    os.killpg(process.pid, signal.SIGKILL)
    assert finish(process).status == -signal.SIGKILL
    assert gprof.report().launches() == {"add_one": 3}
    assert not gprof.report()["complete"]


def test_a_faulting_kernel_gives_the_program_the_same_errors(gprof):
    run = gprof.profile_unchanged(gprof.program("faults"))
    assert run.report.kernel("add_one")["timed_launches"] == 3


def test_each_context_after_a_reset_is_traced_and_measured(gprof):
    run = gprof.scenario("resets")
    assert run.stdout == sums(2, 2, 2)
    assert run.report["complete"]
    shapes = run.report.kernel("add_one")["shapes"]
    assert run.status == 0
    assert [shape["launches"] for shape in shapes] == [2] * 3
    assert [shape["global_load_sectors"] for shape in shapes] == [ADD_ONE_SECTORS] * 3


def test_a_reset_from_an_exit_handler(gprof):
    run = gprof.scenario("resets_at_exit")
    assert (run.status, run.stdout) == (0, sums(1))
    assert run.report["complete"]


def test_a_static_destructor_may_launch(gprof):
    run = gprof.profile_unchanged(gprof.program("launches_from_destructor"))
    accepted = run.stdout == "0\n"
    assert run.report.launches() == {"add_one": 3 + accepted}
    assert run.report["complete"]


@pytest.mark.parametrize("attempt", range(10))
def test_exit_while_other_threads_launch(gprof, attempt):
    run = gprof.scenario("exits_while_launching")
    assert (run.status, run.stdout) == (0, sums(3))
    assert run.report.launches()["add_one"] == 3


def test_a_kernel_that_nobody_waits_for_is_timed(gprof):
    run = gprof.scenario("exits_without_waiting", "--mode", "trace")
    assert run.report.kernel("churn")["timed_launches"] == 1


@pytest.mark.parametrize("mode", ["trace", "auto"])
@pytest.mark.parametrize("launches_afterwards", [0, 1])
def test_polling_counts_as_waiting(gprof, mode, launches_afterwards):
    run = gprof.scenario(f"polls {launches_afterwards}", "--mode", mode)
    warnings = run.report.warnings()
    warned = [each["kernel"] for each in warnings if each["rule"] == "exit-without-wait"]
    assert warned == ["add_one"] * launches_afterwards
    assert "cuStreamQuery" not in run.report.totals("api_calls")


def test_exit_does_not_wait_for_an_endless_kernel(gprof):
    run = gprof.scenario("exits_without_waiting hung")
    assert run.status == 0
    assert run.report.kernel("add_one")["timed_launches"] == 3
    assert run.report.kernel("wait_for_flag")["median_ns"] is None


def test_a_full_disk_stops_the_recording_and_not_the_program(gprof):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    run = gprof.profile(gprof.program("repeat 100000 device"), "-q", preexec_fn=limit_files)
    assert (run.status, run.stdout) == (125, sums(100_000))
    assert run.stderr.count("recording stopped, and the program goes on") == 1
    assert not run.report["complete"]


def test_eight_threads_lose_no_record(gprof):
    run = gprof.scenario("floods 8 50000")
    assert run.report["complete"]
    assert run.report.launches() == {"empty": 400_001}
    assert run.report.totals("api_calls")["cuLaunchKernel"] == 400_001


@pytest.mark.stand_in
def test_with_a_slow_writer_every_record_is_written_or_counted(gprof):
    def written(report):
        tables = ("api_calls", "syncs")
        return report.launches()["empty"] + sum(sum(report.totals(t).values()) for t in tables)

    without_launches = written(gprof.scenario("floods 8 0", "--mode", "trace").report)
    gprof.environment["STAND_IN_FAULT"] = "slow-writer"
    run = gprof.scenario("floods 8 250000", "--mode", "trace")
    losses = run.report["losses"]
    dropped = sum(int(re.search(r"[\d,]+", loss)[0].replace(",", "")) for loss in losses)
    assert dropped > 0
    assert written(run.report) + dropped == without_launches + 2 * 8 * 250_000
    assert count_records(gprof.trace, STACKS) == count_records(gprof.trace, CALLS)
    assert run.figures("peak_kb")[0] < 400_000
