"""Summarises a job's ranks on Dask's workers, and merges the summaries here."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from ._installation import Error, installed
from ._library import LIBRARY, Handle, call, get_bytes, get_number

if TYPE_CHECKING:
    from distributed import Client


def analyze_on(client: Client, path: Path) -> Handle:
    if client.asynchronous:
        raise ValueError("open needs a Dask client that is not asynchronous")
    files = _fingerprint(path)
    merger = Handle("open_remote", bytes(path))
    groups = range(get_number("count_groups", merger))
    request = uuid.uuid4().hex
    task = functools.partial(_summarize, _build(), path, files, request)
    # Dask runs a task again if its worker dies, or the one that holds its result.
    pending = client.map(task, groups, key=[f"gprof-summarize-{request}-{one}" for one in groups])
    try:
        while pending:
            summary = pending[0].result()
            call("add_summary", merger, summary, len(summary))
            del pending[0]
    finally:
        client.cancel(pending)
    if _fingerprint(path) != files:
        raise Error(f"{path} changed while it was read: open it again once its job has ended")
    return Handle("finish_remote", merger)


def _summarize(build: str, path: Path, files: str, request: str, group: int) -> bytes:
    if _build() != build:
        raise Error("a worker has another build of gprof-cuda: install the same wheel on all")
    return get_bytes("summarize", _opened(path, files, request), group)


@functools.lru_cache(maxsize=1)
def _opened(path: Path, files: str, request: str) -> Handle:
    """A worker indexes the trace once for all the tasks of a request."""
    if _fingerprint(path) != files:
        raise Error(f"a worker does not see the same {path}: share it, and let its job end")
    return Handle("open_remote", bytes(path))


@functools.cache
def _build() -> str:
    return hashlib.sha256(Path(installed(LIBRARY)).read_bytes()).hexdigest()


def _fingerprint(path: Path) -> str:
    """Of each file's name, size and beginning. Times would differ between copies."""
    digest = hashlib.sha256()
    for file in sorted([path, *path.glob("*"), *Path(f"{path}.parts").rglob("*")]):
        if not file.is_file():
            continue
        digest.update(bytes(file) + b" %d " % file.stat().st_size)
        # The analyzer reports one that can't be read.
        with contextlib.suppress(OSError), file.open("rb") as content:
            digest.update(content.read(4096))
    return digest.hexdigest()
