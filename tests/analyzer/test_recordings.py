"""What the reports and exports say of the recordings that have something awkward in them."""

import pytest

from analyzing import csv_rows, log_rows
from profiling import RECORDINGS


def recording(name):
    return RECORDINGS / f"{name}.gprof"


def test_a_kernel_measured_only_in_its_warm_up_is_not_cleared(analyzer):
    path = recording("gallery/host_habits-one_launch")
    assert analyzer.report(path).skips("advance") == {"long_launches": "short-launch"}
    assert "the long launches of 1 were not" in analyzer.output("report", path)


def test_a_total_with_estimates_is_marked_and_explained(analyzer):
    text = analyzer.output("report", recording("gallery/host_habits-thrashing"))
    assert " Kernels ~" in text
    assert "launches measured in place are left out" in text
    assert "~" not in analyzer.output("report", "--summary", recording("tour"))


def test_faults_on_the_cpu_have_no_length(analyzer):
    report = analyzer.report(recording("gallery/host_habits-thrashing"))
    times = {each["kind"]: each["total_ns"] for each in report["unified_memory"]}
    assert times.pop("cpu-fault") is None
    assert all(time > 0 for time in times.values())


def test_local_loads_and_stores_are_told_apart(analyzer):
    path = recording("gallery/launch_shapes-local_array")
    listing = analyzer.output("report", "--instructions", ".", path).splitlines()

    def executions(opcode):
        rows = [line.split() for line in listing if f" {opcode}" in line]
        return sum(int(row[1].replace(",", "")) for row in rows)

    text = analyzer.export(path, "legacy-csv", "--columns", "local_load,local_store")
    row = next(row for row in log_rows(text) if "count_in_bins" in row["method"])
    assert int(row["local_load"]) == executions("LDL") > 0
    assert int(row["local_store"]) == executions("STL") > 0


def test_divergence_that_an_addresses_run_cannot_see_is_neither_gained_nor_lost(analyzer):
    runs = [recording("addresses/tour_joined"), recording("tour")]
    untimed = ["--max-time", "off", "--max-total-time", "off"]
    for pair in runs, runs[::-1]:
        text = analyzer.output("check", *pair, *untimed)
        assert "No regression in what could be compared" in text
        assert "divergence; an addresses run saw only part of it" in " ".join(text.split())
        assert "lost warning" not in analyzer.output("diff", *pair)


def test_the_table_of_findings_has_their_strides(analyzer):
    text = analyzer.export(recording("addresses/tour_joined"), "csv", "--table", "findings")
    row = next(row for row in csv_rows(text) if row["rule"] == "bank-conflict")
    assert (row["pattern"], row["stride_bytes"], row["block_x"]) == ("column", str(32 * 4), "32")


def test_start_up_is_a_bound_once_the_programs_start_is_cut_off(analyzer):
    whole = recording("tour").read_bytes()
    assert "or more before" in analyzer.output("report", analyzer.file(whole[: len(whole) // 2]))
    assert "or more before" not in analyzer.output("report", recording("tour"))


def test_a_rank_that_sleeps_is_the_straggler(analyzer):
    """Two ranks of NCCL's on one GPU. Rank 1 sleeps for 30 ms before each of 20 collectives."""
    report = analyzer.report(recording("straggler"))
    assert [(each["rule"], each["rank"]) for each in report["findings"]] == [("straggler", 1)]
    (reduced,) = report["collectives"]
    assert (reduced["ranks"], reduced["bytes"], reduced["launches"]) == (2, 4 << 16, 2 * 20)
    punctual, late = report["ranks"]
    assert 19 * 30e6 < punctual["waiting_ns"] < 20 * 32e6
    # The other's waiting keeps their GPU busy, and is no work of this one's.
    assert late["computing_ns"] < 1e6
    assert late["idle_ns"] > 19 * 30e6


def test_threads_that_feed_their_own_streams_have_no_steps_and_their_gap_has_its_cause(analyzer):
    """The main thread pins the memory, and then starts four threads."""
    report = analyzer.report(recording("pipeline_with_stacks"))
    assert report["steps"] is None
    longest = report["idle_causes"][0]
    assert longest["cause"] == "allocation"
    pinning = report.totals("api_calls", "total_ns")["cuMemHostRegister"]
    assert longest["total_ns"] == pytest.approx(pinning, rel=0.02)


def test_the_tours_gaps_and_findings_have_lines_of_the_host(analyzer):
    report = analyzer.report(recording("tour_with_stacks"))
    causes = {each["cause"]: each["total_ns"] for each in report["idle_causes"]}
    assert causes.get("unexplained", 0) < 0.05 * sum(causes.values())
    assert len(report["findings"]) == 3
    for finding in report["findings"]:
        assert f"{finding['kernel_label']}<<<" in finding["host"]["source"]
