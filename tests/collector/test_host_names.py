"""The names and source lines that gprof-collect adds to the stacks, once the program has ended."""

import os
import pickle
import re
import shutil
import signal
import stat
import subprocess
import sys

import pytest

from chunks import stored_bytes
from marks import quick
from profiling import HANG_SECONDS, SOURCE, finish
from replays import mpirun, wait_until

NATIVE = """\
#include <cstdlib>
#include <dlfcn.h>
void* driver = dlopen("libcuda.so.1", RTLD_NOW);
#define CALL(name, ...) if (((int (*)(...))dlsym(driver, #name))(__VA_ARGS__)) abort()
namespace sim {
inline __attribute__((always_inline)) void launch(void* kernel) {
  CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0L, 0L, 0L, 0L);  // shown
}
__attribute__((noinline)) void step(void* kernel) {
  launch(kernel);  // only a caller
}
}
int main(int, char** words) {
  void *context, *module, *kernel;
  CALL(cuInit, 0);
  CALL(cuDevicePrimaryCtxRetain, &context, 0);
  CALL(cuCtxSetCurrent, context);
  CALL(cuModuleLoad, &module, words[1]);
  CALL(cuModuleGetFunction, &kernel, module, "empty");
  sim::step(kernel);
  CALL(cuCtxSynchronize, 0);
}
"""
WITH_LINES = ["main (app.cpp:20)", "sim::step (app.cpp:10)", "sim::launch (app.cpp:7)"]

STUBS = """\
__global__ void plain() {}
static __global__ void hidden() {}
template <class T> __global__ void generic() {}
int main() {
  plain<<<1, 1>>>();
  hidden<<<1, 1>>>();
  generic<float><<<1, 1>>>();
  return cudaDeviceSynchronize();
}
"""

SCRIPT = """\
import sys
from driver import cuda, launch
def step(key=1, api_key=None):
    launch(key) or dict(password="hunter2", key=key)
if len(sys.argv) < 99:  # never shown
    step()
cuda.cuCtxSynchronize()
"""


def stacks(gprof):
    """Of the GPU's work, without the kernel, and with only the last name of each path."""
    export = [gprof.bin / "gprof-analyze", "export", gprof.trace, "--format", "folded"]
    text = re.sub(r"\([^;]*/", "(", gprof.run(*export, "--table", "gpu").stdout)
    return sorted(line.split(";")[1:-1] for line in text.splitlines())


def build(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    subprocess.run(command, cwd=folder, check=True)


def traced(gprof, command, *options):
    run = gprof.profile(command, "--mode", "trace", "-q", *options)
    assert run.status == 0
    return run.report


@pytest.fixture
def app(gprof):
    (gprof.folder / "app.cpp").write_text(NATIVE)
    build(gprof.folder, "g++", "-g", "-O2", "app.cpp", "-o", "app", "-ldl")
    return ["./app", gprof.test_bin / "kernels.fatbin"]


@pytest.fixture
def script(gprof):
    """The driver's wrapper is installed, so that the script has the user's line."""
    installed = gprof.folder / "site-packages"
    installed.mkdir()
    shutil.copy(SOURCE / "tests/collector/programs/driver.py", installed)
    gprof.environment["PYTHONPATH"] = str(installed)
    path = gprof.folder / "train.py"
    path.write_text(SCRIPT)
    return path


def in_python(gprof, script):
    return [sys.executable, "-B", script, gprof.test_bin]


def lines_that_launch(report):
    found = (each for each in report["host_lines"] if each["launches"])
    return sorted((each["function"], each["line"], each["launches"]) for each in found)


@quick
def test_native_frames_get_inlined_calls_and_lines_or_else_names(gprof, app):
    assert "no-host-lines" not in traced(gprof, app).notices()
    assert stacks(gprof) == [WITH_LINES]
    stored = stored_bytes(gprof.trace)
    assert (b"// shown" in stored, b"only a caller" in stored) == (True, False)

    build(gprof.folder, "objcopy", "--only-keep-debug", "app", "app.debug")
    build(gprof.folder, "objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    traced(gprof, app)
    assert stacks(gprof) == [WITH_LINES]

    (gprof.folder / "app.debug").unlink()
    assert traced(gprof, app).notices().count("no-host-lines") == 1
    assert stacks(gprof) == [["main (app)", "sim::step (app)"]]


# Stands in for a library of the toolkit's. Without its way to set up, it is the user's own code.
LINKED = """\
__attribute__((noinline)) void enqueue(void (*launch)(void*), void* kernel) {
  launch(kernel);  // inside
}
extern "C" void ENTRY(void (*launch)(void*), void* kernel) { enqueue(launch, kernel); }
extern "C" void SET_UP() {}
"""


@pytest.mark.parametrize(
    ("entry", "set_up", "lines", "below_main"),
    [
        ("cufftExecC2C", "cufftCreate", "-g0", ["cufftExecC2C (libcufft_static.a)"]),
        ("ncclAllReduce", "ncclCommInitAll", "-g", ["ncclAllReduce (libnccl_static.a)"]),
        ("cufftForward", "cufftSetUp", "-g0", ["cufftForward (app)", "enqueue (app)"]),
    ],
)
def test_a_library_that_was_linked_in_is_not_the_users(gprof, entry, set_up, lines, below_main):
    (gprof.folder / "linked.cpp").write_text(LINKED)
    call = f"{entry}(sim::step, kernel);"
    declared = f'extern "C" void {entry}(void (*)(void*), void*); int main'
    source = NATIVE.replace("sim::step(kernel);", call).replace("int main", declared)
    (gprof.folder / "app.cpp").write_text(source)
    build(gprof.folder, "g++", "-c", lines, f"-DENTRY={entry}", f"-DSET_UP={set_up}", "linked.cpp")
    for option, main in [("-g0", "main (app)"), ("-g", "main (app.cpp:20)")]:
        build(gprof.folder, "g++", option, "app.cpp", "linked.o", "-o", "app", "-ldl")
        traced(gprof, ["./app", gprof.test_bin / "kernels.fatbin"])
        (stack,) = stacks(gprof)
        is_own = len(below_main) > 1
        assert (stack[:3] if is_own else stack) == [main, *below_main]
        assert b"// inside" not in stored_bytes(gprof.trace)


def test_a_binary_that_was_replaced_is_not_read(gprof, app):
    report = traced(gprof, ["sh", "-c", '"$@" && cp app new && mv new app', "sh", *app])
    assert "binary-changed" in report.notices()
    (stack,) = stacks(gprof)
    assert all(frame.startswith("app+0x") for frame in stack)


def test_each_rank_names_its_own_frames(gprof, app):
    ending = gprof.run(*mpirun(2), *gprof.collector("--mode", "trace", "-q"), *app)
    assert ending.status == 0, ending.stderr
    assert lines_that_launch(gprof.report()) == [("sim::launch", 7, 2)]


@pytest.mark.gpu
@pytest.mark.parametrize("option", ["-O0", "-O3"])
def test_a_launch_is_at_its_chevrons(gprof, option):
    (gprof.folder / "app.cu").write_text(STUBS)
    build(gprof.folder, "nvcc", "-g", option, "-arch=native", "app.cu", "-o", "app")
    assert lines_that_launch(traced(gprof, ["./app"])) == [("main", at, 1) for at in (5, 6, 7)]
    stored = stored_bytes(gprof.trace)
    assert (stored.count(b"<<<1, 1>>>"), b"__global__" in stored) == (3, False)


def test_only_the_lines_that_are_shown_are_stored_and_without_secrets(gprof, script):
    shown = rb"launch(key) or dict(password=\"REDACTED\", key=key)"
    script.chmod(0o600)
    for options, expected in [
        (["--no-source"], (False, False)),
        ([], (True, False)),
        (["--full-source"], (True, True)),
    ]:
        assert lines_that_launch(traced(gprof, in_python(gprof, script), *options)) == [
            ("step", 4, 1)
        ]
        stored = stored_bytes(gprof.trace)
        assert (shown in stored, b"never shown" in stored) == expected
        assert b"hunter2" not in stored
        assert b"cuDevicePrimaryCtxRetain(ctypes" not in stored
        assert stat.S_IMODE(gprof.trace.stat().st_mode) == 0o600 or options == ["--no-source"]


def test_a_sampled_line_and_the_name_of_fetched_code_hold_no_secret(gprof, script):
    fetched = (
        'compile("launch(1); time.sleep(0.2)", "https://ann:" + "fish" * 2 + "@host/a", "exec")'
    )
    login = 'login = lambda *words: time.sleep(0.2)\nlogin("ann", "swordfish") or time.sleep(0.2)'
    script.write_text(f"{SCRIPT}import time\n{login}\ncode = {fetched}\nexec(code)\n")
    traced(gprof, [*in_python(gprof, script), "-p", "hunter2"])
    stored = stored_bytes(gprof.trace)
    assert (b"REDACTED@host/a" in stored, b") or time.sleep(0.2)" in stored) == (True, True)
    assert not re.search(b"fishfish|swordfish|hunter2", stored)


def test_a_script_edited_during_the_run_is_not_quoted(gprof, script):
    edit = '"$@" && cp -p train.py old && sed -i s/dict/list/ train.py && touch -r old train.py'
    traced(gprof, ["sh", "-c", edit, "sh", *in_python(gprof, script)])
    stored = stored_bytes(gprof.trace)
    assert (b"launch(key)" in stored, b"written during the run" in stored) == (False, True)


def test_names_are_added_after_ctrl_c(gprof, script):
    script.write_text(SCRIPT + "sys.stdin.read()\n")
    command = [*gprof.collector("--mode", "trace", "-q"), *in_python(gprof, script)]
    process = gprof.start(command, stdin=subprocess.PIPE)
    # Python dies of the signal, so only what has been written by then is kept.
    wait_until(lambda: any(gprof.folder.glob("*.parts/*.open")))
    wait_until(lambda: "cuCtxSynchronize" in gprof.report().totals("api_calls"))
    os.killpg(process.pid, signal.SIGINT)
    process.wait(HANG_SECONDS)
    finish(process)
    assert b"launch(key)" in stored_bytes(gprof.trace)


MODEL = """\
import runpy
from driver import cuda
def inner(x):
    return x.relu()
def block(x):
    return call(x)  # where torch.compile's own bytecode would be
    y = x.sin()
    y = inner(y)
def other(x):
    return x.cos()
call = runpy.run_path({generated!r})["call"]
block(0)
cuda.cuCtxSynchronize()
"""


def test_a_compiled_kernel_is_at_the_models_line_where_the_cache_is_right(gprof, script):
    """The cache is generated here, in the layout of PyTorch 2.11's."""
    key = "c" + "a" * 51
    generated = gprof.folder / f"cache/aa/{key}.py"
    entry = gprof.folder / "cache/fxgraph/bb/fbb/entry"
    for file in (generated, entry):
        file.parent.mkdir(parents=True)
    launches = "".join(f"    launch({grid})\n" for grid in range(1, 7))
    generated.write_text(f"from driver import launch\ndef call(x):\n{launches}")
    script.write_text(MODEL.format(generated=str(generated)))

    def at(line, function, code):
        return f'  File "{script}", line {line}, in {function}\n    {code}\n'

    moved = at(5, "block", "y = x.sin()")
    line_map = [
        (3, moved),
        (4, at(8, "block", "y = inner(y)") + at(4, "inner", "return x.relu()")),
        (5, moved),  # a pickle refers back to a text that it has had
        (6, None),
        (7, at(7, "block", "y = x.tan()")),
        (8, at(10, "other", "return x.cos()")),
    ]
    state = {"cache_key": key, "code": "x" * 70_000, "cache_linemap": line_map, "next": 1}
    entry.write_bytes(pickle.dumps(state, protocol=4))
    report = traced(gprof, in_python(gprof, script))
    assert lines_that_launch(report) == [("block", 6, 3), ("block", 7, 2), ("inner", 4, 1)]
