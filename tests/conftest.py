"""Tests that run whole programs under gprof-collect: on the stand-in, or with --gpu on a GPU."""

import signal
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("job_costs", "profiling", "replays")
from profiling import SOURCE, Profiler  # noqa: E402

SKIPPED = 77  # the exit code that CTest is told of


def pytest_addoption(parser):
    parser.addoption("--build", default=SOURCE / "build", type=Path, help="the build folder")
    parser.addoption("--gpu", action="store_true", help="use the real driver and CUPTI")
    parser.addoption("--cupti", type=Path, help="with --gpu, the CUPTI library to use")


def pytest_sessionstart(session):
    # A script's & leaves Ctrl-C ignored, and the programs that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if session.config.getoption("gpu") and not has_gpu():
        pytest.exit("there is no NVIDIA GPU here", SKIPPED)


def has_gpu():
    return "GPU " in subprocess.getoutput("nvidia-smi -L")


def pytest_runtest_setup(item):
    on_gpu = item.config.getoption("gpu")
    if item.get_closest_marker("gpu") and not on_gpu:
        pytest.skip("needs a GPU: run with --gpu")
    if item.get_closest_marker("stand_in") and on_gpu:
        pytest.skip("needs the stand-in: run without --gpu")


def profiler_in(folder, config):
    gprof = Profiler(config.getoption("build").resolve(), folder, config.getoption("gpu"))
    if cupti := config.getoption("cupti"):
        gprof.options = ["--cupti", cupti.resolve()]
    return gprof


@pytest.fixture
def gprof(tmp_path, pytestconfig):
    return profiler_in(tmp_path, pytestconfig)


@pytest.fixture(scope="module")
def shared_gprof(tmp_path_factory, pytestconfig):
    """For a run that several tests look at."""
    return profiler_in(tmp_path_factory.mktemp("shared"), pytestconfig)


@pytest.fixture
def addresses_are_built(pytestconfig):
    cache = pytestconfig.getoption("build") / "CMakeCache.txt"  # a copied build may lack it
    if cache.exists() and "GPROF_SANITIZER_INCLUDE-NOTFOUND" in cache.read_text():
        pytest.skip("needs the Sanitizer API's headers")
