"""Marks the part of a program that gprof-collect records."""

import contextlib
import ctypes
import functools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator

from ._collector import CUDA_INJECTION, DRIVER, SETTINGS, Collector, if_loaded

RANGE = "gprof_cuda.capture"

_lock = threading.Lock()
_open_blocks = 0


@contextlib.contextmanager
def capture() -> Iterator[None]:
    """Under `gprof-collect --profile-from-start off`, records this block and no other code.

    Without gprof-collect it does nothing. Blocks may repeat, nest, and overlap in threads.
    """
    with _lock:
        switch = _find_switch()
    with switch():
        yield


@functools.cache
def _find_switch() -> Callable[[], contextlib.AbstractContextManager[None]]:
    encoded, library = os.environ.get(SETTINGS), os.environ.get(CUDA_INJECTION)
    if not encoded or not library:
        return contextlib.nullcontext
    line, _, trace = encoded.partition("\t")
    settings = json.loads(line)
    if settings["wait_for_profiler_start"]:
        if settings["nvtx_capture"] or if_loaded(library):
            return _profiler_started
        # cuProfilerStart needs CUDA to be started. Starting it now would ignore a later
        # CUDA_VISIBLE_DEVICES, and break children that are forked later. A range needs nothing.
        settings |= {"wait_for_profiler_start": False, "nvtx_capture": RANGE}
    if settings["nvtx_capture"] == RANGE:
        collector = Collector(library, f"{json.dumps(settings)}\t{trace}")
        return functools.partial(collector.range, RANGE)
    if not settings["nvtx_capture"]:
        print(
            "gprof-collect: all is recorded; for capture() alone, add --profile-from-start off",
            file=sys.stderr,
        )
    return contextlib.nullcontext


@contextlib.contextmanager
def _profiler_started() -> Iterator[None]:
    _count_block(+1)
    try:
        yield
    finally:
        _count_block(-1)


def _count_block(change: int) -> None:
    global _open_blocks
    with _lock, contextlib.suppress(OSError):  # there may be no driver
        _open_blocks += change
        if (_open_blocks, change) == (1, +1):
            ctypes.CDLL(DRIVER).cuInit(0)
            ctypes.CDLL(DRIVER).cuProfilerStart()
        elif _open_blocks == 0:
            ctypes.CDLL(DRIVER).cuProfilerStop()
