"""Live counters, against arithmetic and a replay's counters. Without --gpu, of a recording."""

import json
import shutil
from bisect import bisect
from collections import defaultdict
from statistics import median

import pytest

from marks import needs, quick
from profiling import RECORDINGS, finish, python

MIB = 1 << 20
TENSOR = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"


def program(gprof, seconds):
    return [gprof.test_bin / "gpu/live_counters", seconds]


@pytest.fixture(scope="module")
def report(shared_gprof):
    if shared_gprof.on_gpu:
        run = shared_gprof.profile(program(shared_gprof, 4), "--live-counters", "-m", TENSOR)
        assert run.stdout == "sum 0\n"
    else:
        shutil.copy(RECORDINGS / "live_counters.gprof", shared_gprof.trace)
    return shared_gprof.report()


@pytest.fixture(scope="module")
def events(report, shared_gprof):
    gprof = shared_gprof
    export = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "perfetto")
    return json.loads(export.stdout)["traceEvents"]


@pytest.fixture(scope="module")
def tracks(events):
    """Percentages, by their track's name and their time."""
    found = defaultdict(dict)
    for each in events:
        if each["ph"] == "C" and "%" in each["args"]:
            found[each["name"]][each["ts"]] = each["args"]["%"]
    return found


@quick
@pytest.mark.parametrize("mebibytes", [256, 64])
def test_dram_bytes_in_a_graph_equal_arithmetic(report, mebibytes):
    kernel = report.kernel(f"read_{mebibytes}")
    assert kernel["live"]["dram_read_bytes"] == pytest.approx(mebibytes * MIB, rel=0.05)
    assert (kernel["verdict"], kernel["limit"]) == ("memory", "dram")


def test_taking_the_counters_lengthens_no_launch(report):
    for kernel in report["kernels"]:
        assert kernel["max_ns"] < kernel["median_ns"] + 1_000_000, kernel["name"]


@pytest.mark.parametrize("name", ["multiply", "read_256"])
def test_occupancy_in_bursts_is_that_of_a_replay(report, events, tracks, name):
    (track,) = (tracks[each] for each in tracks if each.startswith("Occupancy in bursts"))
    times = sorted(track)
    launches = (each for each in events if each["ph"] == "X" and each["name"].startswith(name))
    middles = (each["ts"] + each["dur"] / 2 for each in launches)
    values = [track[times[bisect(times, time) - 1]] for time in middles if time > times[0]]
    sampled = median(value for value in values if value >= 0)
    assert sampled == pytest.approx(100 * report.kernel(name)["achieved_occupancy"], rel=0.05)


def test_no_track_has_warps_on_sms_that_are_idle(tracks):
    names = [name for name in tracks if name.startswith("SMs active")]
    assert any("in bursts" in name for name in names)
    for name in names:
        sms, warps = tracks[name], tracks[name.replace("SMs active", "Occupancy")]
        active = occupancy = -1
        for time in sorted(sms.keys() | warps.keys()):
            active, occupancy = sms.get(time, active), warps.get(time, occupancy)
            assert occupancy <= active + 1


def test_tensor_cores_are_as_busy_as_in_a_replay(report):
    kernel = report.kernel("multiply")
    assert 100 * kernel["live"]["tensor_share"] == pytest.approx(
        kernel["metrics"][TENSOR], rel=0.05
    )
    in_a_step = kernel["live"]["tensor_share"] * kernel["median_ns"] / report["steps"]["median_ns"]
    assert report["steps"]["tensor_share"] == pytest.approx(in_a_step, rel=0.15)


@pytest.mark.gpu
@needs("torch")
def test_tensor_use_in_a_graph_equals_arithmetic(gprof):
    run = gprof.profile(python("torch_products.py"), "--mode", "trace", "--live-counters")
    (gpu,) = run.report["gpus"]
    if gpu["compute_capability"] != "9.0":
        pytest.skip("the peak rate here is Hopper's")
    flops_a_ns = 4096 * int(run.stdout) * gpu["sm_clock_mhz"] / 1000
    least_ns = [2 * side**3 / flops_a_ns for side in (2048, 4096)]
    shapes = [shape for kernel in run.report["kernels"] for shape in kernel["shapes"]]
    products = sorted((each for each in shapes if each["live"]), key=lambda each: each["median_ns"])
    at_work_ns = [each["live"]["tensor_share"] * each["median_ns"] for each in products]
    assert at_work_ns == pytest.approx(least_ns, rel=0.05)
    steps = run.report["steps"]
    assert steps["tensor_share"] * steps["median_ns"] == pytest.approx(sum(least_ns), rel=0.05)


def test_a_kernel_is_judged_with_the_caches_that_it_really_has(report):
    kernel = report.kernel("read_2_again")
    assert kernel["dram_read_bytes"] == pytest.approx(2 * MIB, rel=0.2)
    assert kernel["live"]["dram_read_bytes"] < MIB
    assert kernel["live"]["replay_agrees"]


def test_brief_kernels_and_those_that_overlap_get_no_samples(report):
    assert report.kernel("read_2")["live"] is None
    assert report.kernel("read_beside_another")["live"] is None


@pytest.mark.gpu
def test_another_programs_work_is_not_taken_for_ours(gprof):
    other = gprof.start(program(gprof, 4))
    report = gprof.profile(program(gprof, 3), "--mode", "trace", "--live-counters").report
    assert finish(other).status == 0
    assert "no-live-counters" not in report.notices()
    assert [each["live"] for each in report["kernels"]] == [None] * 6
