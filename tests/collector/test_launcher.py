"""gprof-collect as a command: its arguments, streams, exit codes and files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from profiling import sums

pytestmark = pytest.mark.stand_in


def collect(gprof, *arguments, **options):
    return gprof.run(gprof.bin / "gprof-collect", *arguments, **options)


def assert_refused(ending, status, words):
    assert (ending.status, ending.stdout) == (status, "")
    assert ending.stderr.startswith("gprof-collect: ")
    assert ending.stderr.count("\n") == 1
    assert words in ending.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 125, "no program"),
        (["./absent"], 127, "no such file"),
        (["absent-from-path"], 127, "command not found"),
        (["/etc/passwd"], 126, "Permission denied"),
        (["/tmp"], 126, "directory"),
        (["--frobnicate", "true"], 125, "--frobnicate"),
        (["--mode", "fast", "true"], 125, "auto, trace, stalls, addresses or watch"),
        (["--budget", "-1", "true"], 125, "seconds"),
        (["--delay", "1,5", "true"], 125, "seconds"),
        (["--duration", "0", "true"], 125, "more than 0"),
        (["--kernels", "(", "true"], 125, "("),
        (["--metrics", "no_such", "true"], 125, "no metric 'no_such'"),
        (["--mode", "trace", "-m", "ipc", "true"], 125, "needs --mode auto"),
        (["--no-replay", "-m", "ipc", "true"], 125, "--no-replay forbids"),
        (["--no-replay", "--mode", "stalls", "true"], 125, "--no-replay forbids"),
        (["--no-replay", "--mode", "addresses", "true"], 125, "--no-replay forbids"),
        (["--no-replay", "--with-addresses", "true"], 125, "--no-replay forbids"),
        (["--no-replay", "--measure-graphs", "true"], 125, "--no-replay forbids"),
        (["--mode", "trace", "--measure-graphs", "true"], 125, "a mode that measures"),
        (["-o", "absent/run.gprof", "true"], 125, "cannot write"),
        (["-o", "/proc/run.gprof", "true"], 125, "cannot write"),
        (["-o", ".", "true"], 125, "folder"),
        (["-o", "", "true"], 125, "file name"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(gprof, arguments, status, words):
    assert_refused(collect(gprof, *arguments), status, words)
    assert os.listdir(gprof.folder) == []


def test_a_script_without_its_interpreter_leaves_no_trace(gprof):
    script = gprof.folder / "script"
    script.write_text("#!/absent\n")
    script.chmod(0o755)
    assert_refused(collect(gprof, "./script"), 127, "interpreter")
    assert os.listdir(gprof.folder) == ["script"]


def test_a_read_only_folder_is_refused_before_the_run(gprof):
    gprof.folder.chmod(0o555)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    ending = gprof.run(*unprivileged, *gprof.collector(), "echo", "ran")
    assert_refused(ending, 125, "Permission denied")


def test_no_file_is_replaced_without_force(gprof):
    gprof.trace.write_text("precious")
    assert_refused(gprof.run(*gprof.collector(), "echo", "ran"), 125, "--force")
    assert_refused(gprof.run(*gprof.collector("--force"), "./absent"), 127, "absent")
    assert gprof.trace.read_text() == "precious"
    assert gprof.scenario("repeat 1 device").report.launches() == {"add_one": 1}


def test_without_a_name_each_run_gets_a_new_one(gprof):
    for _ in range(2):
        collect(gprof, "true")
    assert sorted(os.listdir(gprof.folder)) == ["true-2.gprof", "true.gprof"]


def test_short_options_may_be_grouped(gprof):
    assert collect(gprof, "-qo", "a.gprof", "echo", "one").stdout == "one\n"
    assert collect(gprof, "-qob.gprof", "echo", "two").stdout == "two\n"
    assert sorted(os.listdir(gprof.folder)) == ["a.gprof", "b.gprof"]


def test_arguments_streams_and_status_are_the_programs(gprof):
    words = ["-o", "--", "", "a b", "[x,y]", '"q"', "--help"]
    script = 'cat; printf "<%s>" "$@"; echo oops >&2; exit 42'
    echo = subprocess.Popen(["echo", "input"], stdout=subprocess.PIPE)
    ending = collect(gprof, "-q", "sh", "-c", script, "sh", *words, stdin=echo.stdout)
    assert ending.stdout == "input\n" + "".join(f"<{word}>" for word in words)
    assert (ending.status, ending.stderr) == (42, "oops\n")


def test_the_program_inherits_no_descriptor_or_signal_setting_of_ours(gprof):
    probe = ["sh", "-c", "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"]
    assert collect(gprof, *probe).stdout == gprof.run(*probe).stdout


def test_the_summary_is_one_screen_on_stderr(gprof):
    run = gprof.scenario("strided_later")
    assert run.stdout == sums(0)
    assert len(run.stderr.splitlines()) <= 40
    for words in ("GPU busy", "read_strided", "kernels.cu:", "gprof-analyze report"):
        assert words in run.stderr


def test_it_will_not_run_inside_another_tool(gprof):
    gprof.environment["CUDA_INJECTION64_PATH"] = "/opt/other.so"
    assert_refused(collect(gprof, "true"), 125, "another tool")


def test_bin_and_lib_work_when_copied_elsewhere(gprof):
    for folder in ("bin", "lib"):
        shutil.copytree(gprof.bin.parent / folder, gprof.folder / "new place" / folder)
    gprof.bin = gprof.folder / "new place/bin"
    run = gprof.scenario("repeat 1 device")
    assert run.report.launches() == {"add_one": 1}
    assert "GPU busy" in run.stderr


def test_the_injected_library_exports_only_its_entry_points(gprof):
    library = gprof.bin.parent / "lib/libgprof-inject.so"
    symbols = gprof.run("nm", "-D", "--defined-only", "--just-symbols", library).stdout
    assert sorted(symbols.split()) == [
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "InitializeInjectionNvtxExtension",
    ]


@pytest.mark.parametrize("chip", ["TU102", "GA100", "AD102", "GH100", "GB202"])
def test_the_real_cupti_lists_metrics_without_a_gpu(gprof, chip):
    del gprof.environment["LD_LIBRARY_PATH"]
    ending = collect(gprof, "--list-metrics", "--chip", chip)
    if "was not found" in ending.stderr:
        pytest.skip("needs CUPTI")
    names = {line.split("\t")[0] for line in ending.stdout.splitlines()}
    assert {"sm__warps_active", "achieved_occupancy", "gld_efficiency", "ipc"} <= names


def test_cuptis_counter_library_is_found_beside_it(gprof):
    del gprof.environment["LD_LIBRARY_PATH"]
    found = re.search(r"^yes CUPTI +(\S+)", collect(gprof, "--doctor").stdout, re.MULTILINE)
    if not found:
        pytest.skip("needs CUPTI")
    folder = gprof.folder / "off the path"
    folder.mkdir()
    for library in (Path(found[1]), Path(found[1]).with_name("libnvperf_host.so")):
        shutil.copy(library, folder)
    gprof.environment["LD_DEBUG"] = "files"
    cupti = folder / Path(found[1]).name
    ending = collect(gprof, "--list-metrics", "--chip", "GH100", "--cupti", cupti)
    assert ending.status == 0
    loaded = re.findall(r"calling init: (.*libnvperf_host.*)", ending.stderr)
    assert loaded == [str(folder / "libnvperf_host.so")]
