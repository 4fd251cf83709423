"""The PyTorch lesson gets a finding at each marked line: recorded, or with --gpu live."""

import sys

import pytest

from gallery import RECORDINGS
from profiling import SOURCE, planted_faults

LESSON = SOURCE / "kernels-under-test/training_step.py"
# Of one step's log_softmax: 2 bytes for each row, position and word.
KEPT_BYTES = 2 * 16 * 512 * 4001


def report_of(gprof, variant):
    if not gprof.on_gpu:
        gprof.trace = RECORDINGS / f"training_step-{variant}.gprof"
        return gprof.report()
    pytest.importorskip("torch")
    run = gprof.profile([sys.executable, LESSON, variant], "--mode", "trace")
    assert run.status == 0, run.stderr
    return run.report


@pytest.fixture(scope="module")
def slow(shared_gprof):
    return report_of(shared_gprof, "slow")


def test_each_fault_is_found_at_its_line(slow, shared_gprof):
    found = {(each["rule"], each["host"]["line"]) for each in slow["findings"] if each["host"]}
    missed = {rule for rule, _line in planted_faults(LESSON) - found}
    # A fast host builds its batch while the GPU still works on the last one.
    assert missed <= ({"starved-by-host"} if shared_gprof.on_gpu else set())


def test_memory_grows_by_one_output_a_step(slow):
    (line,) = (each for each in slow["memory_lines"] if each["growth_bytes_per_step"] > 1 << 20)
    assert line["growth_bytes_per_step"] == pytest.approx(KEPT_BYTES, rel=0.02)
    assert slow["out_of_memory"] is None


def test_the_optimizer_is_a_kind_of_its_own(slow):
    launches = {each["kind"]: each["launches"] for each in slow["kinds"]}
    # Fused AdamW has one kernel to count the step, and one to update.
    assert launches["optimizer"] == 2 * slow["steps"]["count"]


def test_its_fix_gets_no_warning(gprof):
    assert report_of(gprof, "fixed").warnings() == []
