"""Runs gprof-collect."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ._collector import CUDA_INJECTION, NVTX_INJECTION, SETTINGS
from ._installation import StrPath, installed
from ._profile import Profile, open


def record(
    command: Sequence[StrPath],
    trace: StrPath,
    options: Sequence[str] = (),
    *,
    cwd: StrPath | None = None,
    env: Mapping[str, str] | None = None,
) -> Profile:
    """Runs `command` under gprof-collect with its `options`, and opens the new `trace`.

    Raises `subprocess.CalledProcessError` if the program fails or can't be recorded. Whatever was
    recorded stays in `trace`.
    """
    if isinstance(command, str) or isinstance(options, str):
        raise TypeError("command and options are lists of words, as for subprocess.run")
    path = Path(trace).absolute()
    subprocess.run(
        [installed("bin/gprof-collect"), "--quiet", "-o", path, *options, "--", *command],
        check=True,
        cwd=cwd,
        env=without_notebooks_collector(os.environ if env is None else env),
    )
    return open(path)


def without_notebooks_collector(environment: Mapping[str, str]) -> dict[str, str]:
    """gprof-collect refuses to run inside another tool, but a notebook's records no child."""
    kept = dict(environment)
    if SETTINGS not in kept:
        for name in (CUDA_INJECTION, NVTX_INJECTION):
            if kept.get(name, "").endswith("/libgprof-inject.so"):
                del kept[name]
    return kept
