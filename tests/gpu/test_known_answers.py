"""Our numbers against arithmetic, the driver and Nsight Compute."""

import csv
import shutil

import pytest

from profiling import SOURCE, planted_faults, short_name

pytestmark = pytest.mark.gpu

WARPS = 4096 * 256 // 32
EXAMPLES = SOURCE / "kernels-under-test"


@pytest.fixture(scope="module")
def reports(shared_gprof):
    runs = {
        name: shared_gprof.profile([shared_gprof.bin / name]) for name in ("tour", "known_answers")
    }
    assert [run.status for run in runs.values()] == [0, 0]
    return {name: run.report for name, run in runs.items()}


@pytest.mark.quick
def test_the_tour_has_its_three_faults_and_no_other_finding(reports):
    report = reports["tour"]
    found = {(each["rule"], each["line"]) for each in report.warnings()}
    assert found == planted_faults(EXAMPLES / "tour.cu")
    assert sorted(short_name(each["kernel"]) for each in report["findings"]) == [
        "mix_divergent",
        "transpose_conflicting",
        "weigh_structs",
    ]
    assert report["not_measured"] == []
    assert [kernel["timed_launches"] for kernel in report["kernels"]] == [1] * 6
    assert report["time"]["source_share"] == report["time"]["counters_share"] == 1


@pytest.mark.quick
def test_one_run_also_has_stalls_and_addresses(reports):
    for finding in reports["tour"]["findings"]:
        assert reports["tour"].kernel(short_name(finding["kernel"]))["stalls"]["samples"] > 0
    strided = reports["tour"].kernel("weigh_structs")
    assert strided["stalls"]["reasons"][0]["reason"] == "long_scoreboard"
    assert {each["stride_bytes"] for each in reports["tour"]["findings"]} == {32, 128, None}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "actual", "ideal"),
    [
        ("load_contiguous", 4, 4),
        ("load_offset", 5, 4),
        ("load_strided", 32, 4),
        ("load_broadcast", 1, 1),
        ("load_float4", 16, 16),
    ],
)
def test_sectors_of_each_warp(reports, name, actual, ideal):
    kernel = reports["known_answers"].kernel(name)
    assert kernel["global_load_sectors"] == actual * WARPS
    assert kernel["global_load_ideal_sectors"] == ideal * WARPS
    assert kernel["global_store_sectors"] == kernel["global_store_ideal_sectors"] == 4 * WARPS


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "actual", "ideal"),
    [("shared_stride<32>", 32, 1), ("shared_stride<33>", 1, 1), ("shared_float4", 4, 4)],
)
def test_wavefronts_of_a_store_and_a_load(reports, name, actual, ideal):
    kernel = reports["known_answers"].kernel(name)
    assert kernel["shared_wavefronts"] == 2 * actual * WARPS
    assert kernel["shared_ideal_wavefronts"] == 2 * ideal * WARPS


@pytest.mark.quick
def test_each_warp_splits_once(reports):
    kernel = reports["known_answers"].kernel("branch_by_lane")
    assert kernel["divergent_branches"] == WARPS
    assert 16 < kernel["active_lanes"] < 17.5


@pytest.mark.quick
def test_only_the_faulty_known_answers_get_warnings(reports):
    warnings = reports["known_answers"].warnings()
    assert {short_name(each["kernel"]) for each in warnings} == {
        "load_strided",
        "shared_stride<32>",
        "branch_by_lane",
    }
    found = {(each["rule"], each["line"]) for each in warnings}
    assert planted_faults(EXAMPLES / "known_answers.cu") <= found


EQUAL_TO_NSIGHT = {
    "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_wavefronts": "memory_l1_wavefronts_shared",
    "shared_ideal_wavefronts": "memory_l1_wavefronts_shared_ideal",
    "divergent_branches": "smsp__sass_branch_targets_threads_divergent.sum",
    "instructions": "smsp__inst_executed.sum",
    "registers_per_thread": "launch__registers_per_thread",
}
IDEAL_SECTORS = "memory_l2_theoretical_sectors_global_ideal"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"


@pytest.mark.parametrize("program", ["tour", "known_answers"])
def test_counts_equal_nsight_computes(gprof, reports, program):
    if not shutil.which("ncu"):
        pytest.skip("needs Nsight Compute")
    metrics = ",".join([*EQUAL_TO_NSIGHT.values(), IDEAL_SECTORS, OCCUPANCY])
    options = ["--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    output = gprof.run("ncu", *options, "--metrics", metrics, gprof.bin / program).stdout
    _units, *rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    assert len(rows) == len(reports[program]["kernels"])

    for row in rows:
        ours = reports[program].kernel(short_name(row["Kernel Name"]))
        theirs = {name: float(row[name].replace(",", "")) for name in metrics.split(",")}
        print(row["Kernel Name"], ours["median_ns"], ours["achieved_occupancy"], theirs[OCCUPANCY])
        for key, metric in EQUAL_TO_NSIGHT.items():
            assert ours[key] == theirs[metric], (ours["name"], key)
        ideal = ours["global_load_ideal_sectors"] + ours["global_store_ideal_sectors"]
        assert ideal == theirs[IDEAL_SECTORS]
        if ours["median_ns"] >= 100_000:
            assert 100 * ours["achieved_occupancy"] == pytest.approx(theirs[OCCUPANCY], abs=5)


@pytest.mark.parametrize("case", ["", "_with_cache_requests", "_after_a_graph"])
def test_theoretical_occupancy_equals_the_drivers(gprof, case):
    program = [gprof.test_bin / "gpu/static_runtime", f"occupancy{case}"]
    run = gprof.profile(program, "--mode", "trace")
    ours = {
        (short_name(kernel["name"]), shape["block"][0], shape["dynamic_shared_bytes"]): shape[
            "blocks_per_sm"
        ]
        for kernel in run.report["kernels"]
        for shape in kernel["shapes"]
    }
    rows = (map(int, line.split()) for line in run.stdout.splitlines())
    assert ours == {(f"hold<{n}>", block, shared): blocks for n, block, shared, blocks in rows}
    assert len(ours) > 80


def test_a_launchs_resources_equal_the_drivers(gprof):
    run = gprof.profile([gprof.test_bin / "gpu/static_runtime", "resources"], "--mode", "trace")
    (shape,) = run.report.kernel("use_every_memory")["shapes"]
    keys = ("registers_per_thread", "static_shared_bytes", "local_bytes_per_thread")
    assert [shape[key] for key in keys] == [int(word) for word in run.stdout.split()]
    assert (shape["grid"], shape["block"]) == ([2, 3, 4], [32, 2, 1])
    assert shape["dynamic_shared_bytes"] == 1000
    assert shape["local_bytes_per_thread"] == 64 * 4
