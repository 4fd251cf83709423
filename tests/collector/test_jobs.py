"""Measuring for jobs: ranks that share the work, and programs that go on running."""

import os
import signal

import pytest

from chunks import stored_bytes
from marks import stand_in
from profiling import finish
from replays import mpirun, ratios, replay_processes, wait_until


@stand_in
@pytest.mark.parametrize("inside", [True, False], ids=["in each rank", "around the job"])
def test_a_job_measures_each_kernel_once(gprof, inside):
    def counted_launches():
        log = gprof.folder / "counted"
        names = sorted(log.read_text().split())
        log.unlink()
        return names

    gprof.environment["STAND_IN_FAULT"] = "logs-counting"
    gprof.scenario("steady 5000 8")
    by_one_process = counted_launches()
    gprof.trace.unlink()
    prefix = [*mpirun(3), *gprof.collector()] if inside else [*gprof.collector(), *mpirun(3)]
    assert gprof.run(*prefix, *gprof.program("steady 5000 8")).status == 0
    assert counted_launches() == by_one_process
    report = gprof.report()
    assert report.kernel("read_strided")["launches"] == 3 * 10
    assert (report["time"]["source_share"], report["not_measured"]) == (1, [])


def measure_now(gprof, *arguments):
    return gprof.run(gprof.bin / "gprof-collect", "--measure-now", gprof.trace, *arguments)


def start_serving(gprof, *options):
    process = gprof.start([*gprof.collector(*options), *gprof.program("serves")])
    assert process.stdout.readline() == "serving\n"
    return process


def stop(process):
    os.kill(process.pid, signal.SIGTERM)
    assert finish(process).status == -signal.SIGTERM


def test_a_program_that_runs_on_after_its_duration_is_measured_only_on_request(gprof):
    def has_stopped_recording():
        assert replay_processes(gprof) == []
        return b'"on":false' in stored_bytes(*gprof.folder.glob("*.parts/*.process.open"))

    process = start_serving(gprof, "--duration", 4 if gprof.on_gpu else 1)
    try:
        wait_until(has_stopped_recording)
        assert replay_processes(gprof) == []
        assert ratios(gprof.report()) == []

        assert measure_now(gprof).status == 0
        assert process.poll() is None
        assert replay_processes(gprof) == []
        assert ratios(gprof.report()) == [("uncoalesced-global", 8)]
        assert "measured-beside" in gprof.report().notices()
        assert measure_now(gprof).status == 0
        assert process.poll() is None
    finally:
        stop(process)
    assert ratios(gprof.report()) == [("uncoalesced-global", 8)]
    assert os.listdir(gprof.folder) == [gprof.trace.name]


def test_without_a_request_it_is_measured_when_it_ends(gprof):
    process = start_serving(gprof, "--duration", 4 if gprof.on_gpu else 1)
    wait_until(lambda: gprof.report().launches())
    stop(process)
    assert ratios(gprof.report()) == [("uncoalesced-global", 8)]
    assert "measured-beside" not in gprof.report().notices()


@stand_in
def test_measure_now_is_refused_where_nothing_can_be_measured(gprof):
    refusals = [(measure_now(gprof), "No such file"), (measure_now(gprof, "true"), "no program")]
    process = start_serving(gprof, "--mode", "trace")
    refusals.append((measure_now(gprof), "--mode trace"))
    stop(process)
    gprof.scenario("repeat 1 device")
    refusals.append((measure_now(gprof), "has ended"))
    for ending, cause in refusals:
        assert (ending.status, cause in ending.stderr) == (125, True), ending
