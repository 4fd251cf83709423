"""Power, clocks and throttling, from NVML."""

import json
import subprocess

import pytest

from marks import stand_in
from profiling import finish
from replays import wait_until


def profile_until(gprof, is_enough, *options):
    collector = gprof.collector("--mode", "trace", *options)
    job = gprof.start([*collector, *gprof.program("runs_until_told 4000000")])
    try:
        assert job.stdout.readline() == "running\n"
        wait_until(lambda: is_enough(gprof.report()))
    finally:
        (gprof.folder / "stop").touch()
        ending = finish(job)
    assert (ending.status, ending.stdout) == (0, "right\n")
    return gprof.report()


def has_power(report):
    return any(gpu["watts"] for gpu in report["gpus"])


@stand_in
@pytest.mark.parametrize("options", [[], ["--no-stacks"]])
def test_a_step_has_its_energy(gprof, options):
    report = profile_until(gprof, has_power, *options)
    (gpu,) = report["gpus"]
    assert gpu["watts"] == pytest.approx(300, rel=0.05)
    assert gpu["sm_clock_mhz"] == pytest.approx(1980)
    assert (gpu["max_celsius"], gpu["throttled_share"], gpu["power_capped_share"]) == (55, 0, 0)
    steps = report["steps"]
    assert steps["joules"] == pytest.approx(300 * steps["total_ns"] / steps["count"] / 1e9, 0.05)
    assert "throttling" not in [each["rule"] for each in report["findings"]]

    export = gprof.run(gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "perfetto")
    counters = [each for each in json.loads(export.stdout)["traceEvents"] if each["ph"] == "C"]
    assert {each["args"]["W"] for each in counters if each["name"].startswith("Power of")} == {300}


@stand_in
def test_a_hot_gpu_gets_a_warning(gprof):
    gprof.environment["STAND_IN_FAULT"] = "hot"
    report = profile_until(gprof, has_power)
    (finding,) = (each for each in report.warnings() if each["rule"] == "throttling")
    assert finding["title"] == "the GPU is throttled by heat"
    assert "990 MHz, of at most 1980. It reached 91 C." in finding["message"]


@stand_in
@pytest.mark.parametrize("fault", ["no-nvml", "nvml-crashes"])
def test_without_nvml_only_those_figures_are_missing(gprof, fault):
    gprof.environment["STAND_IN_FAULT"] = fault
    report = profile_until(gprof, lambda report: "no-gpu-state" in report.notices())
    assert report["complete"]
    assert (report["gpus"][0]["watts"], report["gpus"][0]["throttled_share"]) == (None, None)
    assert report["steps"]["joules"] is None


@stand_in
def test_a_hung_nvml_does_not_hold_up_the_end(gprof):
    gprof.environment["STAND_IN_FAULT"] = "nvml-hangs"
    report = profile_until(gprof, lambda report: report["time"]["wall_ns"] > 3e9)
    assert (report["complete"], report["gpus"][0]["watts"]) == (True, None)


@pytest.mark.gpu
def test_power_and_clock_are_those_that_nvidia_smi_shows(gprof):
    seen = []

    def has_long_run(report):
        if has_power(report):
            query = "--query-gpu=power.draw,clocks.sm", "--format=csv,noheader,nounits"
            line = subprocess.check_output(["nvidia-smi", "-i", report["gpus"][0]["uuid"], *query])
            seen.append([float(word) for word in line.split(b",")])
        return bool(seen)

    (gpu,) = profile_until(gprof, has_long_run)["gpus"]
    assert [gpu["watts"], gpu["sm_clock_mhz"]] == pytest.approx(seen[0], rel=0.15)
