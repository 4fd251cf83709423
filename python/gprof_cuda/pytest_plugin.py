"""The fixture `gprof_check`, which fails a test on a finding or a regression."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypedDict

import pytest

from ._collector import NVTX_INJECTION, SETTINGS, Collector
from ._installation import StrPath, installed
from ._profile import Profile
from ._recording import record

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RANGE = "gprof_check"
# In the pytest that runs one test again to record it: that test's id and file, and which block.
_RERUN = "GPROF_CUDA_RERUN"
_rerun = json.loads(os.environ.pop(_RERUN, "null"))
_environment = dict(os.environ)  # before any test changes it


class Rules(TypedDict, total=False):
    baseline: StrPath  # a trace, from the test's folder; without one, any warning fails
    allow: Sequence[str]  # rules that don't fail it
    limits: Mapping[str, str]  # with a baseline: {"time": "10%"} is --max-time 10%
    strict: bool  # what could not be measured or compared fails it too
    options: Sequence[str]  # for gprof-collect


class Checker:
    def __init__(self, request: pytest.FixtureRequest, folder: Path) -> None:
        self._test = request.node
        self._config = request.config
        self._folder = folder
        self._runs = 0
        self._blocks = 0

    def run(self, command: Sequence[StrPath], **rules: Unpack[Rules]) -> Profile:
        """Records a program, and judges it."""
        return self._check(command, rules)

    @contextlib.contextmanager
    def block(self, **rules: Unpack[Rules]) -> Iterator[None]:
        """Judges the GPU work of this block, by running the test once more under gprof-collect."""
        self._blocks += 1
        number = self._blocks
        if _rerun:
            collector = Collector(os.environ[NVTX_INJECTION], os.environ[SETTINGS])
            with collector.range(_RANGE) if number == _rerun["block"] else contextlib.nullcontext():
                yield
            return
        yield
        # The same options, but nothing that would touch this run's own files.
        scratch = self._folder / f"block-{number}"
        command = [sys.executable, "-m", "pytest", *self._config.invocation_params.args]
        command += [f"--basetemp={scratch}", f"--junit-xml={scratch}.xml"]
        command += ["-o", f"cache_dir={scratch}.cache"]
        for option, switch in (("numprocesses", "-n0"), ("no_cov", "--no-cov")):
            if hasattr(self._config.option, option):
                command.append(switch)
        rerun = {"test": self._test.nodeid, "file": str(self._test.path), "block": number}
        rules["options"] = [*rules.get("options", ()), "--capture-range", _RANGE]
        environment = _environment | {_RERUN: json.dumps(rerun)}
        self._check(command, rules, cwd=self._config.invocation_params.dir, env=environment)

    def _check(self, command: Sequence[StrPath], rules: Rules, **place: Any) -> Profile:
        if unknown := rules.keys() - Rules.__annotations__.keys():
            raise TypeError(f"gprof_check has no argument {', '.join(sorted(unknown))}")
        if isinstance(rules.get("allow"), str):
            raise TypeError("allow is a list of rules")
        if "limits" in rules and "baseline" not in rules:
            raise TypeError("limits need a baseline")
        if _rerun:
            _fail("a test can use run() or block(), but not both")
        self._runs += 1
        trace = self._folder / f"run-{self._runs}.gprof"
        try:
            profile = record(command, trace, rules.get("options", ()), **place)
        except subprocess.CalledProcessError as error:
            _fail(f"The recorded run ended with status {error.returncode}; see its output below.")
        if not profile.complete or not profile.table("time")["busy_ns"][0].as_py():
            _fail(f"The trace is incomplete or has no GPU work.\n\n{profile.report()}")
        if "baseline" not in rules:
            _judge_findings(profile, rules)
            return profile
        baseline = self._test.path.parent / rules["baseline"]
        if self._config.getoption("gprof_update"):
            baseline.parent.mkdir(parents=True, exist_ok=True)
            os.replace(shutil.copy(trace, f"{baseline}.{os.getpid()}"), baseline)
        elif baseline.exists():
            _judge_change(baseline, profile, rules)
        else:
            _fail(f"There is no {baseline}. Record it with pytest --gprof-update.")
        return profile


def _fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False)


def _judge_findings(profile: Profile, rules: Rules) -> None:
    found = {one["rule"] for one in profile.findings().to_pylist() if one["severity"] == "warning"}
    if failing := sorted(found.difference(rules.get("allow", ()))):
        _fail(f"Found {', '.join(failing)} in {profile.path}\n\n{profile.report()}")
    if codes := {one["code"] for one in profile.not_measured().to_pylist()}:
        doubt = f"Some kernels were not measured ({', '.join(sorted(codes))}), and may have faults."
        if rules.get("strict"):
            _fail(f"{doubt}\n\n{profile.report()}")
        warnings.warn(doubt, stacklevel=4)


def _judge_change(baseline: Path, profile: Profile, rules: Rules) -> None:
    accepted = profile.path.with_suffix(".accepted")
    accepted.write_text("\n".join(rules.get("allow", ())), encoding="utf-8")
    command = [installed("bin/gprof-analyze"), "check", f"--accept={accepted}"]
    command += [f"--max-{figure}={limit}" for figure, limit in rules.get("limits", {}).items()]
    command += ["--strict"] if rules.get("strict") else []
    command += [str(baseline), str(profile.path)]
    verdict = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if verdict.returncode != 0:
        _fail(verdict.stdout + verdict.stderr)
    print(verdict.stdout)


@pytest.fixture
def gprof_check(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Checker:
    """Fails the test on a finding of gprof-cuda, or on a regression from a baseline."""
    return Checker(request, tmp_path_factory.mktemp("gprof"))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("gprof-cuda").addoption(
        "--gprof-update", action="store_true", help="record the baselines of gprof_check anew"
    )


def pytest_collection(session: pytest.Session) -> None:
    if _rerun:
        session.config.args[:] = [_rerun["file"]]


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if _rerun:
        items[:] = [item for item in items if item.nodeid == _rerun["test"]]
