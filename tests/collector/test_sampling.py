"""Reading Python's stacks, and sampling the host's threads from outside.

GPROF_TEST_PYTHONS may name more interpreters to try, separated by colons.
"""

import ctypes
import errno
import functools
import json
import os
import platform
import shutil
import struct
import subprocess
import sys
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from chunks import stored_bytes
from marks import stand_in
from profiling import PYTHONS
from samples import samples_in

PROGRAMS = Path(__file__).parent / "python"
PROCESS_VM_READV, PERF_EVENT_OPEN = 310, 298
Phase = namedtuple("Phase", "name line start end thread")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def phases_of(gprof, command, *options, **popen_options):
    ending = gprof.run(
        *gprof.collector("--mode", "trace", "-q", *options), *command, **popen_options
    )
    assert ending.status == 0, ending.stderr
    lines = [line for line in ending.stdout.splitlines() if line.startswith("[")]
    return [Phase(*json.loads(line)) for line in lines]


def python_phases(gprof, *options, python=sys.executable, seconds=0.15, **popen_options):
    return phases_of(gprof, [python, PROGRAMS / "phases.py", seconds], *options, **popen_options)


def mostly(samples, phase, describe):
    """What the phase's thread was found doing for the longest. A lone sample counts for 1 ms."""
    times = Counter()
    for sample in samples:
        if sample.thread == phase.thread and sample.end > phase.start and sample.start < phase.end:
            within = min(sample.end, phase.end) - max(sample.start, phase.start)
            times[describe(sample)] += within + 1e6
    return max(times, key=times.get, default=None)


def refusing(system_call):
    """Installs a seccomp filter, as Docker does."""
    load_number, jump_if_equal, answer = 0x20, 0x15, 0x06
    steps = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, system_call),
        (answer, 0, 0, 0x50000 | errno.EPERM),
        (answer, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    no_new_privileges, seccomp, with_filter = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl

    def install():
        prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        assert prctl(seccomp, ctypes.c_ulong(with_filter), program) == 0

    return install


@pytest.mark.parametrize("python", PYTHONS)
def test_frames_are_those_that_python_itself_sees(gprof, python):
    ending = gprof.run(python, PROGRAMS / "frames.py", gprof.test_bin / "libpython_probe.so")
    assert (ending.stdout, ending.stderr) == ("agreed\n", "")


@pytest.mark.parametrize("python", PYTHONS)
def test_python_frees_a_daemon_threads_state_only_once_we_have_read_it(gprof, python):
    program = """import ctypes, os, sys, threading
started, tell = os.pipe()
read = ctypes.CDLL(sys.argv[1]).read_while_python_ends
threading.Thread(target=read, args=[tell], daemon=True).start()
os.read(started, 1)"""
    gprof.environment["PYTHONMALLOC"] = "debug"  # it overwrites what it frees
    ending = gprof.run(python, "-c", program, gprof.test_bin / "libpython_probe.so")
    assert (ending.status, ending.stdout) == (0, "whole, then 0 frames\n")


@pytest.mark.parametrize("python", PYTHONS)
def test_each_phase_of_a_python_program_has_its_state_and_line(gprof, python):
    phases = python_phases(gprof, python=python)
    samples = samples_in(gprof.trace)
    has_gil = "free-threading" not in gprof.run(python, "-VV").stdout
    assert len(phases) == 7
    for phase in phases:
        if phase.name == "gil" and not has_gil:
            continue
        is_worker = phase.name == "worker"

        def describe(sample, line=phase.line):
            places = [(Path(frame.file).name, frame.line) for frame in sample.stack]
            return sample.state, sample.child, ("phases.py", line) in places

        expected = ("running", phase.thread, True) if is_worker else (phase.name, 0, True)
        assert mostly(samples, phase, describe) == expected, phase


IMPORTS = """import ctypes, sys
ctypes.CDLL("libcuda.so.1").cuInit(0)
sys.path.append("site-packages")
import own
"""


def test_a_stack_goes_into_the_users_imports_but_not_into_a_librarys(gprof):
    (gprof.folder / "site-packages").mkdir()
    (gprof.folder / "site-packages/installed.py").write_text("import time; time.sleep(0.4)")
    (gprof.folder / "own.py").write_text("import installed")
    (gprof.folder / "main.py").write_text(IMPORTS)
    phases_of(gprof, [sys.executable, "main.py"])
    longest = max(samples_in(gprof.trace), key=lambda sample: sample.end - sample.start)
    files = [Path(frame.file).name for frame in longest.stack]
    assert files[:2] == ["<frozen importlib._bootstrap>", "own.py"]
    assert (longest.state, files[-1]) == ("sleeping", "main.py")


@functools.cache
def lines_at(binary, address):
    text = subprocess.check_output(["addr2line", "-i", "-s", "-e", binary, hex(address)], text=True)
    return [line.split()[0] for line in text.splitlines()]


def native_phases(gprof, **popen_options):
    """Each phase's state, and whether binutils finds its line in the stack."""
    phases = phases_of(gprof, gprof.program("phases"), **popen_options)
    samples = samples_in(gprof.trace)
    found = {}
    for phase in phases:
        state, stack = mostly(samples, phase, lambda sample: (sample.state, sample.stack))
        own = [frame for frame in stack if frame.file.endswith("/scenarios")]
        lines = [line for frame in own for line in lines_at(frame.file, frame.address)]
        found[phase.name] = (state, f"phases.cpp:{phase.line}" in lines)
    return found


BLOCKED = {"sleeping": ("sleeping", True), "lock": ("lock", True), "peer": ("peer", True)}


def allows_perf_events():
    software_clock_in_user_code = struct.pack("IIQ24xQ80x", 1, 128, 1, 0b1100000)
    event = ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, software_clock_in_user_code, 0, -1, -1, 0)
    return event >= 0 and os.close(event) is None


def switch_aslr_off():
    """As a debugger does, and many clusters. It puts the stack at the very top of memory."""
    ctypes.CDLL(None).personality(0x40000)


@on_x86
@pytest.mark.parametrize("prepare", [None, switch_aslr_off])
def test_each_phase_of_a_native_program_has_its_state_and_line(gprof, prepare):
    if not allows_perf_events():
        pytest.skip("needs perf events")
    assert native_phases(gprof, preexec_fn=prepare) == {"running": ("running", True), **BLOCKED}


@on_x86
def test_without_perf_events_only_running_native_code_lacks_its_line(gprof):
    found = native_phases(gprof, preexec_fn=refusing(PERF_EVENT_OPEN))
    assert found == {"running": ("running", False), **BLOCKED}


@on_x86
def test_a_rank_of_a_job_has_its_samples_named_and_packed(gprof):
    gprof.environment |= {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_ID": "0"}
    sleeping, *_ = phases_of(gprof, gprof.program("phases"))
    assert not Path(f"{gprof.trace}.parts").exists()
    lines = {(Path(line["file"]).name, line["line"]) for line in gprof.report()["host_lines"]}
    assert ("phases.cpp", sleeping.line) in lines


@on_x86
def test_where_memory_cannot_be_read_a_notice_says_so_and_states_remain(gprof):
    found = native_phases(gprof, preexec_fn=refusing(PROCESS_VM_READV))
    assert found == {name: (name, False) for name in ("running", *BLOCKED)}
    assert "sampling-refused" in gprof.report().notices()


PLUG_INS = """#include <dlfcn.h>
#include <stdio.h>
int main(int count, char** names) {
  ((int (*)(int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0);
  for (int at = 1; at < count; ++at) {
    void* library = dlopen(names[at], RTLD_NOW);
    ((void (*)(void))dlsym(library, "rest"))();
    dlclose(library);
  }
}
"""


@on_x86
def test_a_library_that_takes_the_place_of_another_is_told_from_it(gprof):
    (gprof.folder / "host.c").write_text(PLUG_INS)
    (gprof.folder / "rest.c").write_text("#include <unistd.h>\nvoid rest(void) { usleep(400000); }")
    build = "cc host.c -o host -ldl && cc -shared -fPIC rest.c -o a.so && cp a.so b.so"
    assert gprof.run("sh", "-c", build).status == 0
    phases_of(gprof, ["./host", "./a.so", "./b.so"])
    samples = samples_in(gprof.trace)
    libraries = [Path(frame.file).name for sample in samples for frame in sample.stack]
    assert [name for name in libraries if name in ("a.so", "b.so")][-1] == "b.so"


def in_container(gprof, *options):
    command = ["unshare", "--map-root-user", *options]
    if not shutil.which("unshare") or gprof.run(*command, "true").status != 0:
        pytest.skip("needs user namespaces")
    return command


# The real driver does not start under the /proc of another namespace, which these two have.
@stand_in
def test_samples_in_a_pid_namespace_go_by_its_own_ids(gprof):
    command = [*in_container(gprof, "--pid", "--fork"), sys.executable, PROGRAMS / "phases.py", 0.1]
    phases = [phase for phase in phases_of(gprof, command) if phase.name in ("sleeping", "lock")]
    samples = samples_in(gprof.trace)
    assert [phase.thread for phase in phases] == [1, 1]
    for phase in phases:
        lines = mostly(samples, phase, lambda sample: tuple(frame.line for frame in sample.stack))
        assert phase.line in lines


@stand_in
def test_the_proc_of_another_pid_namespace_is_not_sampled(gprof):
    collector = [*in_container(gprof, "--pid", "--fork"), *gprof.collector("--mode", "trace")]
    assert gprof.run(*collector, *gprof.program("phases")).status == 0
    assert "sampling-stopped" in gprof.report().notices()


def test_a_file_in_a_container_is_not_taken_for_its_namesake_outside(gprof):
    gprof.environment["PYTHONPATH"] = str(PROGRAMS.parent / "programs")
    sleeps = "import driver, time; time.sleep(0.3)"
    for folder in ("inside", "outside", "shared"):
        (gprof.folder / folder).mkdir()
        (gprof.folder / folder / "main.py").write_text(f"{sleeps}  # is {folder}")
    script = 'mount --bind inside outside && "$0" outside/main.py "$1" && "$0" shared/main.py "$1"'
    shell = [*in_container(gprof, "--mount"), "sh", "-c", script]
    phases_of(gprof, [*shell, sys.executable, gprof.test_bin])
    stored = stored_bytes(gprof.trace)
    assert (b"# is outside" in stored, b"# is shared" in stored) == (False, True)
    assert b"lies inside the program's container" in stored


def test_only_the_recorded_stretch_has_samples(gprof):
    before, within, after, *_ = python_phases(gprof, "--profile-from-start", "off", seconds=0.1)
    samples = samples_in(gprof.trace)
    rounding = 20_000
    assert mostly(samples, within, lambda sample: sample.state) == "sleeping"
    assert min(sample.start for sample in samples) > before.end - rounding
    assert max(sample.end for sample in samples) < after.start + rounding


HELD_UP = """import driver, os, time
time.sleep(0.2)
driver.cuda.cuProfilerStart(); time.sleep(0.03); driver.cuda.cuProfilerStop()
os.system(f"kill -STOP {os.getpid()}; sleep 1.3; kill -CONT {os.getpid()}")
"""


def test_a_recorded_stretch_keeps_its_samples_if_the_program_is_then_held_up(gprof):
    gprof.environment["PYTHONPATH"] = str(PROGRAMS.parent / "programs")
    command = [sys.executable, "-B", "-c", HELD_UP, gprof.test_bin]
    phases_of(gprof, command, "--profile-from-start", "off")
    assert 3 in {sample.stack[0].line for sample in samples_in(gprof.trace) if sample.stack}


def test_no_stacks_switches_sampling_off(gprof):
    assert len(phases_of(gprof, gprof.program("phases"), "--no-stacks")) == 4
    assert samples_in(gprof.trace) == []


@pytest.mark.parametrize("fault", [{}, {"FILL_STACK": "1"}])
def test_a_fault_in_the_sampler_costs_only_the_later_samples(gprof, fault):
    gprof.environment |= fault
    gprof.environment["LD_PRELOAD"] = str(gprof.test_bin / "libfaulty_reads.so")
    run = gprof.profile(
        ["sh", "-c", '"$@"; exit 7', "sh", *gprof.program("phases")], "--mode=trace"
    )
    assert (run.status, run.report["complete"], run.report.launches()) == (7, True, {"add_one": 2})
    assert "sampling-stopped" in run.report.notices()
    assert not Path(f"{gprof.trace}.parts").exists()
