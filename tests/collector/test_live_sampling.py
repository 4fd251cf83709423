"""Who holds the GPU's counters while the program runs, and what comes of them."""

import json
import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from chunks import cupti_version
from marks import stand_in
from profiling import Profiler, finish
from replays import names_of_children, wait_until

SOCKETS = Path("/proc/net/unix")
WRAPPING_CUPTI = 26  # that of CUDA 12.8


@contextmanager
def running(gprof, *options, asks=("--live-counters",)):
    collector = gprof.collector("--no-replay", *asks, *options)
    job = gprof.start([*collector, *gprof.program("runs_until_told 400000")])
    try:
        assert job.stdout.readline() == "running\n"
        yield job
    finally:
        (gprof.folder / "stop").touch()
        ending = finish(job)
    assert (ending.status, ending.stdout) == (0, "right\n")


def track(gprof, is_in_bursts, label="SMs active"):
    export = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "perfetto")
    return [
        each["args"]["%"]
        for each in json.loads(export.stdout)["traceEvents"]
        if each["ph"] == "C"
        and each["name"].startswith(label)
        and ("in bursts" in each["name"]) == is_in_bursts
    ]


def notice(gprof):
    notices = gprof.report()["notices"]
    return "".join(each["message"] for each in notices if each["code"] == "no-live-counters")


def wait_for_more_bursts(gprof):
    def count():
        return len(track(gprof, is_in_bursts=True))

    before = count()
    wait_until(lambda: count() > before or notice(gprof))
    assert not notice(gprof)


def claim(gprof):
    return f"gprof-counters-{gprof.report()['gpus'][0]['uuid']}"


def holds_counters(gprof):
    return claim(gprof) in SOCKETS.read_text()


@stand_in
def test_bursts_and_nvml_give_tracks(gprof):
    with running(gprof):
        wait_until(lambda: track(gprof, is_in_bursts=True))
    assert set(track(gprof, is_in_bursts=True)) == {50, -1}
    assert set(track(gprof, is_in_bursts=False, label="Tensor cores")) == {20, -1}
    assert not notice(gprof)
    assert not holds_counters(gprof)


@stand_in
def test_by_default_the_counters_are_left_alone_and_nvml_gives_the_tensor_cores_use(gprof):
    with running(gprof, asks=()):
        wait_until(lambda: (gprof.report()["steps"] or {}).get("tensor_share"))
        assert not holds_counters(gprof)
    assert track(gprof, is_in_bursts=True) == []
    assert gprof.report()["steps"]["tensor_share"] == pytest.approx(0.2)


@stand_in
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("counters-busy", "another process holds"),
        ("live-counters-crash", "crashed"),
        ("burst-overflows", "too busy"),
    ],
)
def test_without_the_counters_only_bursts_are_missing(gprof, fault, cause):
    gprof.environment["STAND_IN_FAULT"] = fault
    with running(gprof):
        wait_until(lambda: cause in notice(gprof) and track(gprof, is_in_bursts=False))
    assert gprof.report()["complete"]
    assert track(gprof, is_in_bursts=True) == []


@stand_in
def test_the_oldest_cupti_has_bursts(gprof):
    gprof.environment["STAND_IN_FAULT"] = "cupti-12.6"
    with running(gprof):
        wait_for_more_bursts(gprof)


def starve_helpers(launcher, seconds):
    """Stops them in the midst of every burst, for longer than the samples' buffer lasts."""
    helpers = [pid for pid, name in names_of_children(launcher).items() if name != "scenarios"]
    assert helpers
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for sent, lasting in ((signal.SIGSTOP, 0.02), (signal.SIGCONT, 0.003)):
            for helper in helpers:
                with suppress(ProcessLookupError):
                    os.kill(helper, sent)
            time.sleep(lasting)


def test_bursts_go_on_after_a_time_in_which_the_host_was_too_busy(gprof):
    with running(gprof) as job:
        wait_for_more_bursts(gprof)
        if cupti_version(gprof.trace) < WRAPPING_CUPTI:
            pytest.skip("needs CUPTI 12.8")
        starve_helpers(job.pid, seconds=4)
        wait_for_more_bursts(gprof)
        wait_for_more_bursts(gprof)  # the first may have been on their way


def test_sampling_gives_way_to_another_runs_replays(gprof):
    (gprof.folder / "other").mkdir()
    other = Profiler(gprof.bin.parent, gprof.folder / "other", gprof.on_gpu)
    other.environment, other.options = gprof.environment, gprof.options
    with running(gprof):
        wait_until(lambda: track(gprof, is_in_bursts=True))
        assert other.scenario("repeat 1 device").report["time"]["counters_share"] == 1
        wait_until(lambda: notice(gprof))
    assert "a replay needed" in notice(gprof)


def test_the_counters_are_taken_before_the_first_kernel(gprof):
    with running(gprof):
        sockets = SOCKETS.read_text()
    assert claim(gprof) in sockets


def test_a_watch_keeps_the_counters_and_has_bursts_in_a_later_window(gprof):
    with running(gprof, "--mode", "watch", "--window", "1", "--every", "1e8"):
        wait_until(lambda: gprof.report()["windows"])
        in_the_first = track(gprof, is_in_bursts=True)
        assert gprof.run(gprof.bin / "gprof-collect", "--now", gprof.trace).status == 0
        was_holding = holds_counters(gprof)
    assert (notice(gprof), was_holding) == ("", True)
    assert len(track(gprof, is_in_bursts=True)) > len(in_the_first)
