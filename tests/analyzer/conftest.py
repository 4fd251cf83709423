import pytest

pytest.register_assert_rewrite("analyzing")
from analyzing import Analyzer  # noqa: E402


@pytest.fixture
def analyzer(gprof):
    return Analyzer(gprof)
