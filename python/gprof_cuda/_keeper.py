"""Keeps a gprof-collect running for a process that it did not start, until that process has gone.

    python _keeper.py GPROF_COLLECT [OPTIONS...]

It prints the environment that the collector needs as a line of JSON. When stdin closes, it ends
gprof-collect and removes the trace, which so also happens if a notebook's kernel is killed.
"""

import os
import signal
import subprocess
import sys
import tempfile

# The program that gprof-collect believes it is recording. It dies with gprof-collect.
PLACEHOLDER = """
import json, os, sys
names = "CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "GPROF_CUDA_SETTINGS"
print(json.dumps({name: os.environ[name] for name in names}), flush=True)
sys.stdin.read()
"""


def main() -> None:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="gprof-cuda-") as folder:
        trace = os.path.join(folder, "notebook.gprof")
        command = [*sys.argv[1:], "-o", trace, "--", sys.executable, "-I", "-c", PLACEHOLDER]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as launcher:
            try:
                # So that whoever reads them sees their end if gprof-collect fails.
                os.close(sys.stdout.fileno())
                os.close(sys.stderr.fileno())
                sys.stdin.read()
            finally:
                launcher.kill()


if __name__ == "__main__":
    main()
