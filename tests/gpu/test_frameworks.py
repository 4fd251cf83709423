"""Real frameworks run unchanged, with results identical to a run alone."""

import importlib.util
import sys
from pathlib import Path

import pytest

from chunks import collectives_in
from marks import needs
from profiling import PROGRAMS, planted_faults, python, sums

pytestmark = pytest.mark.gpu


def measured_share(report):
    return min(report["time"]["source_share"], report["time"]["counters_share"])


@pytest.mark.quick
@needs("torch")
def test_pytorch(gprof):
    run = gprof.profile_unchanged(python("torch_training.py"))
    assert run.report["complete"]
    assert run.report.totals("nvtx")["step"] == 8
    launched = run.report.totals("nvtx", "gpu_ops")
    assert launched["backward"] > launched["forward"]
    assert launched["step"] == launched["forward"] + launched["backward"] + launched["optimizer"]
    assert run.report.line_warnings() == []
    assert measured_share(run.report) >= 0.95


@needs("torch")
def test_torch_compile(gprof):
    command = python("torch_training.py", "--style", "compile", "--layers", 1)
    # Autotuning picks by timing, and its choices change the sums. The first run caches them.
    alone = gprof.run(*command)
    run = gprof.profile(command)
    assert (run.status, run.stdout) == (0, alone.stdout)
    assert run.report["complete"]
    assert any(k["name"].startswith("triton_") and k["instructions"] for k in run.report["kernels"])


@needs("torch")
def test_pytorch_with_cuda_graphs(gprof):
    run = gprof.profile_unchanged(python("torch_training.py", "--style", "graph"))
    assert run.report["complete"]
    assert run.report.totals("api_calls")["cuGraphLaunch"] == 8
    nodes = sum(kernel["graph_launches"] for kernel in run.report["kernels"])
    assert nodes > 0
    assert nodes % 8 == 0
    assert measured_share(run.report) >= 0.95


@needs("triton")
def test_triton_findings_are_at_python_lines(gprof):
    run = gprof.profile_unchanged(python("triton_kernels.py"))
    (finding,) = run.report.line_warnings()
    assert Path(finding["file"]) == PROGRAMS / "triton_kernels.py"
    assert {(finding["rule"], finding["line"])} == planted_faults(finding["file"])
    assert finding["ratio"] == 8


@needs("cupy")
def test_cupy_and_findings_without_their_source(gprof):
    gprof.environment["CUPY_CACHE_IN_MEMORY"] = "1"
    run = gprof.profile_unchanged(python("cupy_kernels.py"))
    found = {each["kernel"]: each for each in run.report.line_warnings()}
    assert set(found) == {"no_lines", "lines", "twin", "gone", "changed"}
    assert found["no_lines"]["line"] is None
    assert "-lineinfo" in found["no_lines"]["advice"]
    assert [found[name]["line"] for name in ("lines", "gone", "changed")] == [3, 3, 3]
    assert "not there" in found["gone"]["source_problem"]
    assert "changed" in found["changed"]["source_problem"]


@needs("jax")
def test_jax(gprof):
    run = gprof.profile_unchanged(python("jax_training.py"))
    assert run.stdout.startswith("gpu ")
    assert run.report["complete"]
    assert measured_share(run.report) >= 0.95


@needs("torch")
@pytest.mark.parametrize("when", ["first", "later"])
def test_torch_profiler_runs_and_no_loss_is_hidden(gprof, when):
    run = gprof.profile(python("torch_profiler.py", when))
    assert (run.status, run.stdout) == (0 if run.report["complete"] else 125, "11000.0\n")
    # Whoever comes second is refused, and says so.
    assert "uses CUPTI itself" in run.stderr or "MULTIPLE_SUBSCRIBERS" in run.stderr
    assert (
        not run.report["complete"] or max(each["launches"] for each in run.report["kernels"]) == 10
    )


@needs("torch")
def test_an_nccl_collective_finishes_and_is_skipped(gprof):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    options = ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    gprof.environment["NCCL_SOCKET_IFNAME"] = "lo"
    run = gprof.profile([*torchrun, *options, PROGRAMS / "nccl_collective.py"])
    assert (run.status, run.stdout) == (0, f"{2.0**4 * 65536}\n")
    skipped = {
        each["kernel"] for each in run.report["not_measured"] if each["code"] == "needs-peer"
    }
    collectives = {each["name"] for each in run.report["kernels"] if "nccl" in each["name"]}
    assert collectives
    assert collectives <= skipped
    operations = [each for each in collectives_in(gprof.trace) if each.bytes == 4 * 65536]
    assert [each.kind for each in operations] == ["all-reduce"] * 2 * 4
    (communicator,) = {each.communicator for each in operations}
    if communicator != 0:  # from NCCL 2.25 on
        assert {each.ranks for each in operations} == {2}
        numbers = [each.sequence for each in operations]
        assert numbers[:4] == numbers[4:] == sorted(set(numbers))


@needs("triton")
def test_a_program_that_brings_another_cupti(gprof):
    (library, *_) = Path(importlib.util.find_spec("triton").origin).parent.rglob("libcupti.so.12")
    gprof.environment["LD_PRELOAD"] = str(library)
    run = gprof.scenario("repeat 3 device")
    assert (run.status, run.stdout) == (0, sums(3))
    assert run.report.launches() == {"add_one": 3} or run.report.notices() == ["cupti-unusable"]
