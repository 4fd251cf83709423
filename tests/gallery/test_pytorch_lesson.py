"""The PyTorch lesson gets a finding at each marked line, and its fix no warning."""

import sys

import pytest

from marks import needs
from profiling import SOURCE, planted_faults

LESSON = SOURCE / "kernels-under-test/training_step.py"

pytestmark = [pytest.mark.gpu, needs("torch")]


def report_of(gprof, variant):
    run = gprof.profile([sys.executable, LESSON, variant], "--mode", "trace")
    assert run.status == 0, run.stderr
    return run.report


def test_each_fault_is_found_at_its_line(gprof):
    findings = report_of(gprof, "slow")["findings"]
    found = {(each["rule"], each["host"]["line"]) for each in findings if each["host"]}
    assert planted_faults(LESSON) <= found


def test_its_fix_gets_no_warning(gprof):
    assert report_of(gprof, "fixed").warnings() == []
