"""Limits, FLOPs and bytes of programs/units.cu against arithmetic and Nsight Compute."""

import csv
import shutil

import pytest

from profiling import short_name

pytestmark = pytest.mark.gpu

THREADS = 2048 * 256
STEPS = 1024
TILE_FLOPS = THREADS // 32 * STEPS * 2 * 16**3
COPIED_BYTES = 4 * 2**24


@pytest.fixture(scope="module")
def report(shared_gprof):
    run = shared_gprof.profile([shared_gprof.test_bin / "gpu/units"])
    assert run.status == 0
    return run.report


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "verdict", "limit"),
    [
        ("busy_fp32", "compute", "fma"),
        ("busy_fp64", "compute", "fp64"),
        ("busy_integers", "compute", "alu"),
        ("busy_sfu", "compute", "sfu"),
        ("busy_tensor_fp16", "compute", "tensor"),
        ("busy_shared", "memory", "shared"),
        ("busy_constant", "memory", "constant"),
        ("busy_texture", "memory", "texture"),
        ("busy_atomics", "memory", "atomic"),
        ("busy_link", "memory", "link"),
        ("busy_dram", "memory", "dram"),
        ("waits_for_loads", "latency", None),
    ],
)
def test_the_verdict_names_the_busy_unit(report, name, verdict, limit):
    kernel = report.kernel(name)
    assert (kernel["verdict"], kernel["limit"]) == (verdict, limit), kernel["busy"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "flops"),
    [
        ("busy_fp32", {"fp32": THREADS * STEPS * 2 * 2}),
        ("busy_fp64", {"fp64": THREADS * STEPS * 2 * 2}),
        ("busy_fp16", {"fp16": THREADS * STEPS * 2 * 4}),
        ("few_lanes", {"fp32": THREADS // 4 * STEPS}),
        ("busy_tensor_fp16", {"tensor_fp16": TILE_FLOPS}),
        ("busy_tensor_bf16", {"tensor_bf16": TILE_FLOPS}),
        ("busy_integers", {}),
        ("busy_dram", {}),
    ],
)
def test_flops_equal_arithmetic(report, name, flops):
    if "tensor_bf16" in flops and not report.kernel(name)["instruction_mix"]["tensor"]:
        pytest.skip("Turing has no bfloat16")
    kernel = report.kernel(name)
    assert {key: count for key, count in kernel["flops_by_precision"].items() if count} == flops
    assert kernel["flops"] == sum(flops.values())
    assert kernel["flops_per_second"] == pytest.approx(kernel["flops"] * 1e9 / kernel["median_ns"])


@pytest.mark.quick
def test_a_saturated_pipe_is_near_its_roof(report):
    for name in ("busy_fp32", "busy_fp64"):
        kernel = report.kernel(name)
        assert 0.6 < kernel["flops_per_second"] / kernel["peak_flops_per_second"] <= 1


@pytest.mark.quick
def test_bytes_and_lanes_equal_arithmetic(report):
    copy = report.kernel("busy_dram")["memory"]
    assert copy["l1_bytes"] == 2 * COPIED_BYTES
    assert copy["l2_read_bytes"] == pytest.approx(COPIED_BYTES, rel=0.01)
    assert copy["l2_write_bytes"] == pytest.approx(COPIED_BYTES, rel=0.01)
    assert copy["l1_hit_rate"] < 0.1
    assert report.kernel("busy_texture")["memory"]["l1_hit_rate"] > 0.9
    requests = report.kernel("busy_constant")["memory"]["constant_requests"]
    assert requests == pytest.approx(THREADS * 16, rel=0.02)
    assert report.kernel("busy_sfu")["instruction_mix"]["sfu"] == THREADS // 32 * STEPS
    assert 20 < report.kernel("few_lanes")["predicated_off_lanes"] < 24


def test_flops_and_bytes_equal_nsight_computes(gprof, report):
    if not shutil.which("ncu"):
        pytest.skip("needs Nsight Compute")
    operation = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum".format
    weights = {"add": 1, "mul": 1, "fma": 2}
    sectors = {
        "l1_bytes": "l1tex__t_sectors_pipe_lsu.sum",
        "texture_bytes": "l1tex__t_sectors_pipe_tex.sum",
    }
    metrics = [operation(letter + each) for letter in "fd" for each in weights]
    metrics += sectors.values()
    options = ["--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    program = gprof.test_bin / "gpu/units"
    output = gprof.run("ncu", *options, "--metrics", ",".join(metrics), program).stdout
    _units, *rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    assert len(rows) == len(report["kernels"])

    for row in rows:
        ours = report.kernel(short_name(row["Kernel Name"]))
        theirs = {name: float(row[name].replace(",", "")) for name in metrics}
        for precision, letter in (("fp32", "f"), ("fp64", "d")):
            flops = sum(weight * theirs[operation(letter + op)] for op, weight in weights.items())
            assert ours["flops_by_precision"][precision] == flops, ours["name"]
        for key, metric in sectors.items():
            assert ours["memory"][key] == pytest.approx(32 * theirs[metric], rel=0.01), ours["name"]
