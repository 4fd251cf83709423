"""The module as the build has it. scripts/test-python installs what these tests need."""

import json
import sys
from pathlib import Path

import pytest

from analyzing import Analyzer
from torch_traces import launch, trace_text


@pytest.fixture(scope="session")
def gprof_cuda(pytestconfig):
    pytest.importorskip("pyarrow")
    sys.path.insert(0, str(pytestconfig.getoption("build").resolve() / "python"))
    return __import__("gprof_cuda")


@pytest.fixture
def analyzer(gprof):
    return Analyzer(gprof)


@pytest.fixture
def programs(gprof, gprof_cuda):
    """Its Python programs can import gprof_cuda, and `cuda_kernels` to launch some."""
    if not (gprof.bin / "gprof-collect").exists():
        pytest.skip("needs the collector")
    folders = [Path(gprof_cuda.__file__).parents[1], Path(__file__).parent / "programs"]
    gprof.environment["PYTHONPATH"] = ":".join(map(str, folders))
    gprof.environment["TEST_KERNELS"] = str(gprof.test_bin / "kernels.fatbin")
    return gprof


@pytest.fixture
def job(tmp_path):
    """4 generated ranks. Rank R computes for 100 (R + 1) us in each of 10 steps.

    Each is on a host of its own, whose clock is R seconds ahead.
    """
    folder = tmp_path / "job"
    folder.mkdir()
    reduced = {"Collective name": "allreduce", "dtype": "Float", "Process Group Name": "0"}
    reduced |= {"In msg nelems": 1024, "Out msg nelems": 1024, "Group size": 4}
    for rank in range(4):
        events = []
        for step in range(10):
            start, computing = 1_000_000 * (1 + rank) + 500 * step, 100 * (rank + 1)
            events += launch("layer(float*)", start, computing, 2 * step + 1)
            name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
            events += launch(name, start + computing, 500 - computing, 2 * step + 2, reduced)
        text = trace_text(events, distributedInfo={"rank": rank, "world_size": 4})
        (folder / f"{3 - rank}.json").write_text(text)
    return folder


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


@pytest.fixture
def assert_as_command(analyzer):
    """Checks a profile's tables against all of `report --json`, where a null may be left out."""

    def check(profile):
        expected = json.loads(analyzer.output("report", "--json", profile.path))
        (found,) = profile.table("report").to_pylist()
        for name in set(profile.table_names) - {"report", "launches"}:
            profile.table(name).validate(full=True)
            rows = profile.table(name).to_pylist(maps_as_pydicts="strict")
            found[name] = rows if isinstance(expected[name], list) else next(iter(rows), None)
        assert found.keys() == expected.keys()
        assert without_nulls(found) == without_nulls(expected)

    return check
