"""Ends while daemon threads launch. So does each of its forked children."""

import os
import sys
import threading
import warnings

from driver import launch


def launch_for_ever(started):
    launch(1)
    started.release()
    while True:
        exec(compile("launch(1)", "/new.py", "exec"))


started = threading.Semaphore(0)
for _ in range(3):
    threading.Thread(target=launch_for_ever, args=[started], daemon=True).start()
    started.acquire()
warnings.simplefilter("ignore")  # of forking with threads
for _ in range(5):
    if os.fork() == 0:
        sys.exit(7)
    print(os.WEXITSTATUS(os.wait()[1]), flush=True)
