"""--mode watch: windows of a long job, --now, and what old windows shrink to."""

import csv
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from chunks import stored_bytes
from marks import stand_in
from profiling import SOURCE, finish, sums
from replays import mpirun, wait_until

JOB = SOURCE / "tests/collector/scenarios/long_jobs.cpp"
ONLY_ON_REQUEST = ("--window", "0.5", "--every", "1e8")
OFTEN = ("--window", "0.1", "--every", "1")


@contextmanager
def watched(gprof, options, rounds=100_000, before=(), inside=()):
    """A running job. Afterwards it has ended well, with the right result."""
    collector = gprof.collector("--mode", "watch", *options)
    job = gprof.start([*before, *collector, *inside, *gprof.program(f"runs_until_told {rounds}")])
    try:
        assert job.stdout.readline() == "running\n"
        yield job
    finally:
        (gprof.folder / "stop").touch()
        ending = finish(job)
    print(ending.stderr)
    if job.returncode != -signal.SIGKILL:
        assert (ending.status, ending.stdout.split()[-1]) == (0, "right")


def ask(gprof):
    return gprof.run(gprof.bin / "gprof-collect", "--now", gprof.trace)


def wait_for_windows(gprof, count):
    wait_until(lambda: len(gprof.report()["windows"]) >= count)


def take_window(gprof):
    assert ask(gprof).status == 0
    return gprof.report()


def planted_line(name):
    lines = enumerate(JOB.read_text().splitlines(), 1)
    (number,) = (at for at, line in lines if line.endswith(f"planted: {name}"))
    return number


def parts_of(gprof):
    return [each for each in gprof.folder.glob("run.gprof.parts/**/*") if each.is_file()]


def test_a_short_run_is_all_in_its_first_window(gprof):
    run = gprof.scenario("annotates", "--mode", "watch", "--window", "60")
    assert (run.status, run.stdout) == (0, sums(5))
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 5}
    assert [(each["launches"], each["is_whole"]) for each in run.report["windows"]] == [(5, True)]
    assert set(run.report.skips("add_one").values()) == {"mode-watch"}
    assert run.report["gpus"][0]["peak_memory_bytes"] is None
    assert "All figures are of the windows alone" in run.stderr
    assert not parts_of(gprof)


def test_only_windows_are_recorded_and_now_asks_for_one(gprof):
    with watched(gprof, ONLY_ON_REQUEST):
        wait_for_windows(gprof, 1)
        before = gprof.report().launches()
        (gprof.folder / "change").touch()
        assert gprof.report().launches() == before
        live = take_window(gprof)
    assert [each["asked"] for each in live["windows"]] == [False, True]
    assert "empty" not in before
    # A step that a window cuts may have only some of its launches in it.
    new = {name: count - before.get(name, 0) for name, count in live.launches().items()}
    assert new["churn"] > 0
    assert abs(new["empty"] - new["churn"]) <= 1
    assert abs(new["add_one"] - 2 * new["churn"]) <= 2
    assert live["windows"][1]["launches"] == sum(new.values())
    final = gprof.report()
    assert (final["complete"], final.launches()) == (True, live.launches())


def test_a_window_has_stacks_and_ranges_while_the_job_runs(gprof):
    with watched(gprof, ONLY_ON_REQUEST):
        wait_for_windows(gprof, 1)
        live = take_window(gprof)
        export = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "csv")
    launching = [each for each in live["windows"][1]["host_lines"] if each["launches"]]
    assert {Path(each["file"]).name for each in launching} == {"scenario.h"}
    assert (live["nvtx_unclosed"], live["nvtx_unmatched"]) == (0, 0)
    assert all(each["name"].startswith("step ") for each in live["nvtx"])
    rows = [row for row in csv.DictReader(export.stdout.splitlines()) if row["nvtx_range"]]
    assert {row["nvtx_category"] for row in rows} == {"steps"}


def test_a_slow_window_names_the_line_that_a_fast_one_lacks(gprof):
    with watched(gprof, ("--window", "1", "--every", "1e8")):
        wait_for_windows(gprof, 1)
        take_window(gprof)
        (gprof.folder / "slow").touch()
        report = take_window(gprof)
    contrast = report["window_contrast"]
    assert (contrast["fast"], contrast["slow"]) == (1, 2)
    assert report["windows"][2]["step_ns"] > 30e6
    if "sampling-refused" in report.notices():
        pytest.skip("this system hides the program's threads")
    busy, idle, first, *_ = contrast["changes"]
    assert (busy["kind"], idle["kind"]) == ("busy", "idle")
    assert (first["kind"], first["host"]["line"]) == ("line-idle", planted_line("slower"))


def test_a_window_of_a_job_that_hangs_says_where(gprof):
    with watched(gprof, ONLY_ON_REQUEST) as job:
        wait_for_windows(gprof, 1)
        (gprof.folder / "hang").touch()
        assert job.stdout.readline() == "hanging\n"
        report = take_window(gprof)
        (gprof.folder / "hang").unlink()
    window = report["windows"][1]
    assert (window["launches"], window["step_ns"], window["busy_share"]) == (0, None, 0)
    if "sampling-refused" not in report.notices():
        assert window["host_lines"][0]["line"] == planted_line("hang")


def test_old_windows_shrink_to_their_summaries(gprof):
    with watched(gprof, OFTEN):
        wait_for_windows(gprof, 8)
    report = gprof.report()
    assert report["complete"]
    whole = [each for each in report["windows"] if each["is_whole"]]
    assert 4 <= len(whole) <= 5
    assert report["windows"][-4:] == whole[-4:]
    assert not report["windows"][0]["is_whole"]
    assert report["windows"][0]["launches"] > 0
    assert sum(report.launches().values()) == sum(each["launches"] for each in whole)
    assert not parts_of(gprof)
    # However the windows cut the calls, each launch has its own, and its own end.
    rows = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "csv").stdout
    ids = [
        row["correlation_id"] for row in csv.DictReader(rows.splitlines()) if "churn" in row["name"]
    ]
    assert len(set(ids)) >= len(ids) - len(whole)
    assert report.kernel("add_one")["max_ns"] < report.kernel("churn")["median_ns"]
    assert b"step 0" not in stored_bytes(gprof.trace)


def test_a_call_that_outlasts_its_window_leaves_its_thread_recorded(gprof):
    rounds = 20_000_000 if gprof.on_gpu else 80_000_000  # some 400 ms
    with watched(gprof, ("--window", "0.6", "--every", "1e8"), rounds):
        for count in (1, 2, 3):
            wait_for_windows(gprof, count)
            report = take_window(gprof)
    assert report.totals("api_calls")["cuGraphLaunch"] == report.launches()["add_one"] / 2 >= 3
    assert gprof.report()["complete"]


@pytest.mark.parametrize("inside", [True, False], ids=["in each rank", "around the job"])
def test_ranks_open_their_windows_together(gprof, inside):
    launcher = {"before" if inside else "inside": mpirun(2)}
    with watched(gprof, ("--window", "1", "--every", "1e8"), **launcher) as job:
        assert job.stdout.readline() == "running\n"
        wait_until(lambda: len(list(gprof.folder.glob("*.parts/**/*.window.done"))) == 2)
        before = sum(gprof.report().launches().values())
        assert ask(gprof).status == 0
    report = gprof.report()
    ranks = [each for each in report["processes"] if each["name"] == "scenarios"]  # not mpirun
    assert (report["complete"], len(ranks)) == (True, 2)
    (asked,) = (each for each in report["windows"] if each["asked"])
    assert asked["launches"] == sum(report.launches().values()) - before


def test_now_does_not_wait_for_a_process_that_gives_no_work(gprof):
    collector = gprof.collector("--mode", "watch", *ONLY_ON_REQUEST)
    job = gprof.start([*collector, *gprof.program("idles_until_told")])
    assert job.stdout.readline() == "running\n"
    assert ask(gprof).status == 0
    open_windows = list(gprof.folder.glob("*.parts/*.window.open"))
    (gprof.folder / "stop").touch()
    assert (finish(job).status, open_windows) == (0, [])


def test_a_killed_job_keeps_its_windows(gprof):
    with watched(gprof, ONLY_ON_REQUEST) as job:
        wait_for_windows(gprof, 1)
        live = take_window(gprof)
        os.killpg(job.pid, signal.SIGKILL)
    report = gprof.report()
    assert (report["windows"], report.launches()) == (live["windows"], live.launches())
    assert "it has ended" in ask(gprof).stderr


@stand_in
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a file away")
def test_another_users_request_opens_no_window(gprof):
    with watched(gprof, ONLY_ON_REQUEST):
        wait_for_windows(gprof, 1)
        (own,) = gprof.folder.glob("*.parts/*.launcher.open")
        draft = gprof.folder / "draft"
        draft.touch()
        os.chown(draft, 65534, 65534)
        draft.rename(own.with_suffix(".asked"))
        time.sleep(1)  # nothing is to happen, so there is nothing to wait for
        assert len(take_window(gprof)["windows"]) == 2


def test_check_refuses_windows(gprof):
    gprof.scenario("annotates", "--mode", "watch")
    ending = gprof.run(gprof.bin / "gprof-analyze", "check", gprof.trace, gprof.trace)
    assert ending.status == 2
    assert "only windows of its run" in ending.stderr


def test_now_needs_a_job_that_is_watched(gprof):
    job = gprof.start([*gprof.collector("--mode", "trace"), *gprof.program("runs_until_told 1")])
    assert job.stdout.readline() == "running\n"
    refusal = ask(gprof)
    (gprof.folder / "stop").touch()
    assert finish(job).status == 0
    assert refusal.status == 125
    assert "not started with --mode watch" in refusal.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--window 1", "need --mode watch"),
        ("--mode watch --window 0", "at least 0.1"),
        ("--mode watch --every 3", "twice --window"),
        ("--mode watch --duration 5", "takes no --duration"),
        ("--mode watch --keep-launch .", "takes no --keep-launch"),
        ("--mode watch --print-gpu-trace", "nvprof's tables"),
        ("--now run.gprof", "runs no program"),
    ],
)
def test_options_that_do_not_fit_are_refused(gprof, options, cause):
    ending = gprof.run(*gprof.collector(*options.split()), "true")
    assert ending.status == 125
    assert cause in ending.stderr
