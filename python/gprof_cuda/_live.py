"""Records parts of this very process, and analyses each while the process goes on.

The collector can enter a process only as CUDA starts. From then on it stays, and records only
inside `LiveRecording.part()`.
"""

import contextlib
import ctypes
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ._collector import CUDA_INJECTION, NVTX_INJECTION, SETTINGS, Collector, started_driver
from ._installation import Error, installed
from ._library import Handle
from ._profile import Profile

_RANGE = "%%gprof"
# The collector asks CUPTI for records every 200 ms, and may leave one with it for 300 ms.
_FLUSH_SECONDS = 0.8
_PATIENCE_SECONDS = 10


class Source(NamedTuple):
    """Code that is in no file."""

    path: str
    label: str
    text: str


class LiveRecording:
    def __init__(self) -> None:
        if other := os.environ.get(CUDA_INJECTION):
            raise Error(
                f"another tool is attached to CUDA ({CUDA_INJECTION} is {other}), and only one "
                "can be. Start the kernel outside it."
            )
        if started_driver():
            raise Error(
                "CUDA has started in this kernel, and a profiler can attach only before that. "
                "Restart the kernel, and run %load_ext gprof_cuda before anything that uses the "
                "GPU, such as torch.cuda.is_available()."
            )
        keeper = [sys.executable, "-I", installed("_keeper.py")]
        # In its own session, so that interrupting a cell does not reach it.
        self._keeper = subprocess.Popen(
            [*keeper, installed("bin/gprof-collect"), "--quiet", "--capture-range", _RANGE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._keeper.stdout
        self._output = self._keeper.stdout
        if not (line := self._output.readline()):
            raise Error(self._keeper.communicate()[1].decode(errors="replace").strip())
        environment = json.loads(line)
        settings = environment.pop(SETTINGS)
        self._trace = Path(settings.partition("\t")[2])
        # As --measure-now asks, but without a process for each cell.
        replays = Path(f"{self._trace}.parts").glob("*.replay.open")
        self._request = next((part.with_suffix(".asked") for part in replays), None)
        self._collector = Collector(environment[NVTX_INJECTION], settings)
        self._parts = 0
        os.environ.update(environment)
        # A notebook forks for each !command, which may be another profiler.
        os.register_at_fork(after_in_child=lambda: [os.environ.pop(k, None) for k in environment])

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        _wait_for_gpu()  # earlier work is not recorded, so it would pass for idle time
        with self._collector.range(_RANGE):
            self._parts += 1
            yield
            _wait_for_gpu()

    def last_part(self, sources: Sequence[Source], measure: bool) -> Profile:
        time.sleep(_FLUSH_SECONDS)
        profile = self._wait_for_records(sources, measure)
        if not measure or profile.kernels().num_rows == 0:
            return profile
        self._wait_for_replays()  # of a part that was interrupted
        if self._request:
            self._request.touch()
        self._wait_for_replays()
        return self._wait_for_records(sources, measure)

    def _wait_for_replays(self) -> None:
        while self._request and self._request.exists():
            # Its output ends when gprof-collect does.
            if select.select([self._output], [], [], 0.05)[0]:
                raise Error("gprof-collect has ended: restart the kernel")

    def _wait_for_records(self, sources: Sequence[Source], measure: bool) -> Profile:
        texts = [text.encode(errors="replace") for source in sources for text in source]
        listed = (ctypes.c_char_p * (len(texts) + 1))(*texts)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            part = os.getpid(), _RANGE.encode(), self._parts - 1, measure
            job = Handle("open_range", bytes(self._trace), *part, listed)
            is_late = time.monotonic() > deadline
            if job:
                profile = Profile(self._trace, job)
                if is_late or all(profile.table("processes")["finished"].to_pylist()):
                    return profile
            elif is_late:
                raise Error(f"the recording has stopped: is the disk of {self._trace} full?")
            time.sleep(_FLUSH_SECONDS / 4)


def _wait_for_gpu() -> None:
    if driver := started_driver():
        driver.cuCtxSynchronize()  # it fails harmlessly if this thread has no context
