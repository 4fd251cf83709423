"""Finds the product's programs and libraries, which lie inside this package."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]


class Error(Exception):
    """Unreadable input, or a run that could not be recorded. The message is for the user."""

    __module__ = "gprof_cuda"


def installed(name: str) -> str:
    path = Path(__file__).absolute().parent / name
    if not path.exists():
        raise Error(f"{path} is missing: install the wheel, or import from the build's python/")
    return str(path)
