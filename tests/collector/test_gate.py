"""gprof-analyze check, on fresh runs."""

import pytest


@pytest.fixture(scope="module")
def check(shared_gprof):
    """Compares a new run with a baseline, at the default thresholds."""
    gprof = shared_gprof
    gprof.scenario("steady 5000 1", "--no-source", "--quiet")
    baseline = gprof.trace.rename(gprof.folder / "baseline.gprof")

    def against_baseline(rounds, stride):
        gprof.scenario(f"steady {rounds} {stride}", "--no-source", "--quiet")
        ending = gprof.run(gprof.bin / "gprof-analyze", "check", baseline, gprof.trace)
        print(ending.stdout, ending.stderr)
        return ending

    return against_baseline


def test_one_build_raises_no_alarm_against_itself(check):
    assert [check(5000, 1).status for _ in range(20)] == [0] * 20


def test_a_tenth_more_work_is_caught(check):
    ending = check(5500, 1)
    assert ending.status == 1
    assert "churn" in ending.stdout


def test_a_stride_is_caught(check):
    ending = check(5000, 2)
    assert ending.status == 1
    assert "sectors" in ending.stdout
