"""Graphs and stream capture."""

import pytest

from analyzing import log_rows
from marks import quick, stand_in
from profiling import sums
from replays import ADD_ONE_SECTORS, ratios, skipped


def ratios_of_any_severity(report):
    """The graph's kernels take about a microsecond on a GPU, too little for a warning."""
    return [(each["rule"], each["ratio"]) for each in report["findings"] if each["scope"] == "line"]


@quick
def test_every_node_of_an_updated_graph_is_traced_and_measured(gprof):
    run = gprof.scenario("graph 3 2")
    assert run.stdout == sums(2 * 3, 2 * 2)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 10, "read_strided": 5}
    assert run.report.kernel("add_one")["graph_launches"] == 10
    assert run.report.totals("copies")["DtoD"] == 5
    assert run.report["memsets"]["count"] == 4 + 5
    assert run.report.totals("api_calls")["cuGraphLaunch"] == 5
    # The range holds only graph launches, so this is the nodes' tie to them.
    assert run.report.totals("nvtx", "gpu_ops") == {"replays": 5 * 5}
    assert run.report.kernel("add_one")["timed_launches"] == 10
    assert run.report.kernel("add_one")["global_load_sectors"] == ADD_ONE_SECTORS
    assert ratios_of_any_severity(run.report) == [("uncoalesced-global", 8)]
    assert run.report["not_measured"] == []


def test_a_graph_that_is_launched_once_after_its_update_is_measured(gprof):
    run = gprof.scenario("graph 0 1")
    assert run.stdout == sums(0, 2)
    assert ratios_of_any_severity(run.report) == [("uncoalesced-global", 8)]


def test_an_update_that_changes_a_scalar_is_measured_anew(gprof):
    report = gprof.scenario("graph_turns_strided").report
    assert ratios(report) == [("uncoalesced-global", 8)]
    assert report.kernel("read_strided")["source_share"] > 0.9


@stand_in
@pytest.mark.parametrize(("options", "first"), [([], "churn"), (["--measure-graphs"], "add_one")])
def test_measure_graphs_puts_a_graph_before_a_costlier_kernel(gprof, options, first):
    gprof.environment["STAND_IN_FAULT"] = "logs-counting"
    assert gprof.scenario("graph_beside_kernel", *options).report["not_measured"] == []
    assert (gprof.folder / "counted").read_text().split()[0] == first


@pytest.mark.parametrize("mode", ["trace", "auto"])
@pytest.mark.parametrize("last_before", ["empty", "churn"])
def test_launches_after_a_graph_keep_their_own_cache_requests(gprof, last_before, mode):
    run = gprof.scenario(f"prefers_caches_after_a_graph {last_before}", "--mode", mode)
    blocks = {
        name: shape["blocks_per_sm"]
        for name in run.report.launches()
        for shape in run.report.kernel(name)["shapes"]
        if shape["block"][0] == 32
    }
    # From Ampere on, a block reserves 1 KiB of shared memory, and the least carveout is 8 KiB.
    assert blocks["churn"] == blocks["add_one"] == 8 < blocks["empty"]

    options = ["--format", "legacy-csv", "--columns", "cacheconfigrequested,cacheconfigexecuted"]
    log = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, *options)
    kernels = [row for row in log_rows(log.stdout) if not row["method"].startswith("mem")]
    assert [row["cacheconfigrequested"] for row in kernels[-3:]] == ["0", "2", "0"]
    assert [row["cacheconfigexecuted"] for row in kernels[-3:]] == ["", "", ""]


@pytest.mark.parametrize("when", ["", "after_graph"])
@pytest.mark.parametrize("fault", ["", pytest.param("cupti-13.5", marks=stand_in)])
def test_a_cache_request_that_changes_is_followed(gprof, fault, when):
    gprof.environment["STAND_IN_FAULT"] = fault
    run = gprof.scenario(f"changes_caches {when}")
    for name in ("churn", "add_one"):
        shapes = run.report.kernel(name)["shapes"]
        blocks = {shape["block"][0]: shape["blocks_per_sm"] for shape in shapes}
        assert blocks[32] == 8 < blocks[16]


def test_of_a_graph_that_waits_the_other_nodes_are_measured(gprof):
    run = gprof.scenario("graph_that_waits")
    assert run.stdout == "sum 3\n"
    assert run.report.skips("wait_for_flag") == skipped("needs-peer")
    assert run.report.kernel("raise_flag")["instructions"] > 0


def test_a_graphs_output_keeps_its_place(gprof):
    assert gprof.scenario("graph_that_prints").stdout == "host\ndevice 1\n" + sums(1)


def test_no_call_of_ours_breaks_a_stream_capture(gprof):
    run = gprof.scenario("launches_during_capture")
    assert run.stdout == sums(2, 6)
    assert run.report["complete"]
    assert run.report.launches() == {"add_one": 8}


@pytest.mark.parametrize("options", [[], ["--time-all-nodes"]])
def test_memory_stays_flat_over_millions_of_graph_kernels(gprof, options):
    launches = 30_000 if gprof.on_gpu else 10_000
    run = gprof.scenario(f"floods_graphs 2 {launches // 2} 0", "--quiet", *options)
    (device_at_half, device_at_end) = run.figures("device_kb")
    (host_at_half, host_at_end) = run.figures("peak_kb")
    assert device_at_end - device_at_half < 16_000
    assert host_at_end - host_at_half < 48_000
    assert run.report.kernel("empty")["timed_launches" if options else "launches"] == 100 * launches
    assert run.report["invalid_times"] == 0


@pytest.mark.gpu
def test_single_launches_after_a_graph_leak_nothing_between_windows(gprof):
    """CUPTI 13.0 by itself loses 32 bytes for each, which would be 16 MB."""
    asleep = ["--mode", "watch", "--window", "0.1", "--every", "1e8"]
    run = gprof.scenario("floods_graphs 2 500 1000", *asleep)
    (at_half, at_end) = run.figures("peak_kb")
    assert (run.stdout, at_end - at_half < 4000) == (sums(1_000_000), True)


def test_whole_graphs_are_timed_in_place_of_their_nodes(gprof):
    run = gprof.profile_unchanged(gprof.program("graph 3 2"), "--whole-graphs")
    (graph,) = run.report["kernels"]
    assert (graph["name"].startswith("whole_graph_"), graph["timed_launches"]) == (True, 5)
    assert (run.report["complete"], run.report.warnings()) == (True, [])


@stand_in
@pytest.mark.parametrize("cupti", ["cupti-12.6", "cupti-13.0", "cupti-13.5"])
def test_a_graph_whose_kernel_launches_kernels_costs_other_work_no_record(gprof, cupti):
    gprof.environment["STAND_IN_FAULT"] = cupti
    run = gprof.scenario("launches_from_a_graph 150", "--mode", "trace")
    assert (run.status, run.stdout, run.report["complete"]) == (0, sums(300), True)
    graph = run.report["kernels"][0]
    assert (graph["name"], graph["timed_launches"]) == ("whole_graph_2", 150)
    assert graph["median_ns"] == pytest.approx(2e6, rel=0.1)
    assert run.report.kernel("add_one")["timed_launches"] == 300
    assert [run.report.kernel("churn")["launches"]] == run.figures("churns")
    assert run.report.notices() == ["whole-graphs"]


@stand_in
@pytest.mark.parametrize("cupti", ["cupti-12.6", "cupti-13.0", "cupti-13.5"])
@pytest.mark.parametrize("ending", ["hangs", "queues", "graph_hangs"])
def test_a_kill_keeps_the_times_of_such_a_graph_and_of_the_work_after_it(gprof, cupti, ending):
    gprof.environment["STAND_IN_FAULT"] = cupti
    report = gprof.scenario(f"launches_from_a_graph 20 {ending}", "--mode", "trace").report
    assert report.launches() == report.timed_launches() == {"whole_graph_2": 20, "add_one": 40}


@stand_in
def test_a_kill_keeps_the_launches_that_left_cupti_12_no_gap_for_a_flush(gprof):
    gprof.environment["STAND_IN_FAULT"] = "cupti-12.6"
    run = gprof.scenario("launches_from_a_graph 20 graph_hangs hurries", "--mode", "trace")
    assert run.report.launches() == {"whole_graph_2": 20, "add_one": 40}


@stand_in
def test_such_a_graph_that_starts_during_a_flush_of_cupti_12_costs_no_times(gprof):
    gprof.environment["STAND_IN_FAULT"] = "cupti-12.6"
    report = gprof.scenario("launches_from_a_graph 1 races", "--mode", "trace").report
    assert report.timed_launches() == {"whole_graph_2": 2, "add_one": 4, "wait_for_flush": 1}
    assert report.kernel("whole_graph_2")["total_ns"] == pytest.approx(4e6, rel=0.1)
