"""One run of a program, alone or under a tool, with a check that the capture holds its kernels."""

import contextlib
import os
import shutil
import socket
import struct
import sys
import tempfile
import time
from pathlib import Path

from profiling import HANG_SECONDS, Profiler, finish

LEAST_NSYS_BYTES_A_KERNEL = 20


def find_nsys():
    bundled = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-x64/nsys"))
    return shutil.which("nsys") or (bundled[-1] if bundled else sys.exit("nsys was not found"))


def prefix_for(way, gprof):
    if way == "floor":
        return ["env", f"CUDA_INJECTION64_PATH={gprof.test_bin}/gpu/libdiscarding_client.so"]
    if way == "nsys":
        options = ["-t", "cuda,nvtx", "--sample=none", "--cpuctxsw=none", "-o", "peer"]
        return [find_nsys(), "profile", *options]
    if way == "ncu":
        # Else it would take all instances of a template for one kernel.
        first_of_each = ["--kernel-name-base", "mangled", "--kernel-id", ":::1"]
        return ["ncu", "--clock-control", "none", "--set", "full", *first_of_each]
    if way == "asleep":
        return gprof.collector("--mode", "watch", "--window", "0.1", "--every", "1e8")
    if way == "whole-graphs":
        return gprof.collector("--mode", "trace", "--whole-graphs")
    if way == "all-nodes":
        return gprof.collector("--mode", "trace", "--time-all-nodes")
    if way == "live":
        return gprof.collector("--mode", "trace", "--live-counters")
    if way == "no-stacks":
        return gprof.collector("--mode", "trace", "--no-stacks")
    return [] if way in ("alone", "torch.profiler") else gprof.collector("--mode", way)


class Contestant:
    """Starts at once. A paced one then waits, so that slow imports overlap and are not timed."""

    def __init__(self, gprof, way, command, paced=False):
        self.way = way
        self.has_graphs = "graph" in command
        folder = Path(tempfile.mkdtemp(dir=gprof.folder))
        self.gprof = Profiler(gprof.bin.parent, folder, gprof.on_gpu)
        if way == "torch.profiler":
            command = [*command, "--torch-profiler"]
        if paced:
            self.listener = socket.socket(socket.AF_UNIX)
            self.listener.bind(str(folder / "pace"))
            self.listener.listen()
            self.listener.settimeout(HANG_SECONDS)
            command = [*command, "--paced", folder / "pace"]
        self.start = time.perf_counter()
        self.process = self.gprof.start([*prefix_for(way, self.gprof), *command])

    def wait_until_ready(self):
        self.program = self.listener.accept()[0]
        self.program.settimeout(HANG_SECONDS)
        credentials = self.program.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        self.pid = struct.unpack("3i", credentials)[0]

    def release(self):
        self.start = time.perf_counter()
        self.program.send(b"!")

    def answer(self):
        return float(self.program.recv(100))

    def take_turn(self):
        self.release()
        return self.answer()

    def pin(self):
        """Puts the launching threads, and none of a tool's, on the same cores in every process."""
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(self.pid, cores[-1:])
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                if (thread / "comm").read_text().startswith("pt_autograd"):
                    os.sched_setaffinity(int(thread.name), cores[-2:-1] or cores)

    def skip_replays(self):
        """They take longer than all the turns. A signal once the program has ended stops them."""
        if self.way == "auto":
            deadline = time.monotonic() + HANG_SECONDS
            while Path(f"/proc/{self.pid}").exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            self.process.terminate()

    def finish(self):
        self.ending = finish(self.process)
        self.wall = time.perf_counter() - self.start
        assert self.ending.status == 0, self.ending.stderr
        return self

    def count_kernels(self):
        if self.way == "floor":
            return self.ending.figures("kernels")[0]
        self.report = self.gprof.report()
        assert self.report["complete"], self.report["losses"]
        return sum(each["launches"] for each in self.report["kernels"])

    def check_holds(self, kernels):
        if self.way == "nsys":
            # The copy that comes with Nsight Compute writes no report to count kernels in, and
            # times graphs as a whole.
            captured = sum(file.stat().st_size for file in self.gprof.folder.glob("peer.*"))
            assert captured >= (1 if self.has_graphs else LEAST_NSYS_BYTES_A_KERNEL * kernels)
        elif self.way not in ("alone", "asleep", "whole-graphs", "ncu", "torch.profiler"):
            assert self.count_kernels() == kernels
