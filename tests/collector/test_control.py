"""NVTX, and the options that choose what is recorded and measured."""

import csv
import fcntl
import json
import os
import pty
import termios

import pytest

from profiling import SOURCE, finish, sums


def test_every_kind_of_nvtx_annotation_is_kept(gprof):
    run = gprof.scenario("annotates")
    entries = {(each["name"], each["domain"]): each["gpu_ops"] for each in run.report["nvtx"]}
    assert entries == {
        ("before cuInit", None): 1,
        ("wide \u00e4", None): 2,
        ("registered", "solver"): 3,
        ("ended elsewhere", None): 0,
        ('=1+1,"<b>\n\x1b[31m\ufffd', None): 0,
    }
    assert (run.report["nvtx_unmatched"], run.report["nvtx_unclosed"]) == (1, 0)
    assert "\x1b" not in gprof.run(gprof.bin / "gprof-analyze", "report", gprof.trace).stdout


def exported(gprof, *options):
    return gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, *options).stdout


def test_a_launch_has_the_payload_and_category_of_its_range(gprof):
    gprof.scenario("annotates", "--mode", "trace")
    rows = csv.DictReader(exported(gprof, "--format", "csv").splitlines())
    found = {(row["nvtx_range"], row["nvtx_category"], row["nvtx_payload"]) for row in rows}
    assert {each for each in found if each[1:] != ("", "")} == {
        ("solver: registered", "physics", "-42")
    }


def test_every_type_of_payload_is_kept(gprof):
    gprof.scenario("marks_with_payloads", "--mode", "trace")
    events = json.loads(exported(gprof, "--format", "perfetto"))["traceEvents"]
    marks = [each["args"] for each in events if each.get("cat") == "nvtx"]
    payloads = [2**64 - 1, -(2**63), 5, 0.1, 2.5e-300, "inf"]
    assert marks == [{"category": "3", "payload": each} for each in payloads]


@pytest.mark.parametrize(("name", "launches"), [("wide \u00e4", 2), ("registered@solver", 3)])
def test_a_capture_range_limits_the_recording(gprof, name, launches):
    run = gprof.scenario("annotates", "--capture-range", name)
    assert run.stdout == sums(5)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": launches}


@pytest.mark.parametrize("cupti", ["", pytest.param("cupti-12.6", marks=pytest.mark.stand_in)])
def test_recording_stops_without_waiting_for_a_kernel(gprof, cupti):
    gprof.environment["STAND_IN_FAULT"] = cupti
    run = gprof.scenario("switches_beside_hung_kernel", "--mode=trace", "--profile-from-start=off")
    assert (run.status, run.stdout, run.report["complete"]) == (0, sums(6 * 7), True)
    assert run.report.launches() == {"add_one": 6 * 2}
    assert run.report.kernel("add_one")["timed_launches"] == 6 * 2


@pytest.mark.parametrize(("from_start", "launches"), [("off", 20), ("on", 122)])
def test_profiler_start_and_stop(gprof, from_start, launches):
    gprof.environment["STAND_IN_FAULT"] = "traces-unified-memory"
    run = gprof.scenario("starts_and_stops", "--profile-from-start", from_start)
    assert run.stdout == sums(122)
    assert run.report["complete"]
    assert run.report.kernel("add_one")["timed_launches"] == launches


@pytest.mark.parametrize(("pace", "least_timed"), [("waits", 2), ("hurries", 1)])
def test_launches_after_the_stop_do_not_lengthen_a_graphs_last(gprof, pace, least_timed):
    options = "--profile-from-start", "off", "--mode", "trace"
    churn = gprof.scenario(f"graph_runs_on {pace}", *options).report.kernel("churn")
    assert churn["launches"] == 2
    assert churn["timed_launches"] >= least_timed
    assert churn["max_ns"] < 1.5 * churn["min_ns"]


def test_delay_and_duration(gprof):
    run = gprof.scenario("three_phases", "--delay", "2", "--duration", "2", "--mode", "trace")
    assert run.report.launches() == {"add_one": 5}
    assert run.report["complete"]
    assert run.report["time"]["not_captured_ns"] > 0


@pytest.mark.parametrize("option", [["--kernels", "^add_"], ["--skip-kernels", "urn$"]])
def test_kernels_left_out_are_still_traced(gprof, option):
    report = gprof.scenario("two_kernels", *option).report
    assert report.launches() == {"add_one": 1, "churn": 1}
    assert report.skips("add_one") == {}
    assert report.skips("churn") == {"counters": "filtered", "source": "filtered"}


def test_metrics_by_either_name_in_their_own_scale(gprof):
    percent = "sm__warps_active.avg.pct_of_peak_sustained_active"
    names = f"smsp__warps_launched.sum,{percent},achieved_occupancy"
    report = gprof.scenario("repeat 1 device", "--metrics", names).report
    metrics = report.kernel("add_one")["metrics"]
    assert metrics["smsp__warps_launched.sum"] == 1024 // 32
    assert metrics["achieved_occupancy"] == pytest.approx(metrics[percent] / 100)
    assert report["not_measured"] == []


@pytest.mark.parametrize("memory", ["device", "pinned"])
def test_metrics_take_as_many_passes_as_they_need(gprof, memory):
    slow = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
    run = gprof.scenario(f"repeat 1 {memory}", "-m", f"{slow},smsp__warps_launched.sum")
    metrics = run.report.kernel("add_one")["metrics"]
    assert run.stdout == sums(1)
    assert 0 < metrics[slow] <= 100
    assert metrics["smsp__warps_launched.sum"] == 1024 // 32


def test_a_finding_quotes_its_line_unless_no_source_is_given(gprof):
    source = SOURCE / "tests/collector/scenarios/kernels.cu"
    (quoted,) = gprof.scenario("steady 5000 8").report.line_warnings()
    (bare,) = gprof.scenario("steady 5000 8", "--no-source").report.line_warnings()
    assert quoted["file"].endswith("scenarios/kernels.cu")
    assert (bare["file"], bare["line"], bare["source"]) == (quoted["file"], quoted["line"], None)
    assert "--no-source" in bare["source_problem"]
    assert quoted["source"] == source.read_text().splitlines()[quoted["line"] - 1].strip()


def test_progress_shows_on_a_terminal_only(gprof):
    terminal, line = pty.openpty()

    def adopt_terminal():
        fcntl.ioctl(line, termios.TIOCSCTTY, 0)

    command = [*gprof.collector("--force"), *gprof.program("repeat 1 device")]
    assert finish(gprof.start(command, stderr=line, preexec_fn=adopt_terminal)).stdout == sums(1)
    assert b"measuring kernels: " in os.read(terminal, 1 << 16)
    assert "\x1b" not in gprof.run(*command).stderr
