"""--mode addresses: it harms nothing, takes no times, and joins a traced run."""

import os
import shutil

import pytest

from profiling import sums

pytestmark = pytest.mark.usefixtures("addresses_are_built")
ADDRESSES = ["--mode", "addresses"]
STRIDED = "steady 5000 8"


def join(gprof, words, *options):
    collect = [gprof.bin / "gprof-collect", "--join", gprof.trace, *options]
    return gprof.run(*collect, *gprof.program(words))


def strides(report):
    return [(each["rule"], each["ratio"], each["stride_bytes"]) for each in report.line_warnings()]


def test_it_finds_the_stride_and_shows_no_time(gprof):
    run = gprof.profile_unchanged(gprof.program(STRIDED), *ADDRESSES)
    assert run.report["complete"]
    assert strides(run.report) == [("uncoalesced-global", 8, 32)]
    kernel = run.report.kernel("read_strided")
    assert (kernel["launches"], kernel["timed_launches"]) == (10, 0)
    assert kernel["global_load_sectors"] == 2**22
    unknown = ["total_ns", "median_ns", "instructions", "branches", "achieved_occupancy"]
    assert [kernel[key] for key in unknown] == [None] * len(unknown)
    assert "32 bytes apart" in run.stderr


@pytest.mark.parametrize(
    "words",
    [
        "repeat 3 managed",
        "invalid_launch",
        "resets",
        "resets_at_exit",
        "threads 4 20",
        "waits_for host",
        "waits_for stream",
        "waits_for thread",
        "blocks_meet plain",
        "prints",
    ],
)
def test_the_program_runs_as_it_does_alone(gprof, words):
    report = gprof.profile_unchanged(gprof.program(words), *ADDRESSES).report
    assert report["complete"]
    assert report["kernels"]


def test_what_is_left_alone_has_its_reason(gprof):
    report = gprof.scenario("waits_for host", *ADDRESSES).report
    assert report.launches() == {"wait_for_flag": 4, "add_one": 4}
    assert report.skips("wait_for_flag")["source"] == "may-wait"


def test_each_thread_and_each_new_context_is_counted_apart(gprof):
    for words, shapes in (("resets", 3), ("threads 4 200", 4)):
        kernel = gprof.scenario(words, *ADDRESSES).report.kernel("add_one")
        assert [each["global_load_sectors"] for each in kernel["shapes"]] == [1024 // 8] * shapes


def test_a_graph_runs_and_is_said_to_be_unseen(gprof):
    run = gprof.profile_unchanged(gprof.program("graph 2 2"), *ADDRESSES)
    assert "graphs-not-seen" in run.report.notices()


def test_a_joined_run_has_the_times_of_one_and_the_addresses_of_the_other(gprof):
    traced = gprof.scenario(STRIDED, "--mode", "trace").report
    assert join(gprof, STRIDED).status == 0
    joined = gprof.report()
    assert joined["complete"]
    assert os.listdir(gprof.folder) == [gprof.trace.name]
    assert strides(joined) == [("uncoalesced-global", 8, 32)]
    assert joined.line_warnings()[0]["time_at_stake_ns"] > 0
    for key in ("launches", "timed_launches", "total_ns"):
        assert [each[key] for each in joined["kernels"]] == [k[key] for k in traced["kernels"]]
    assert joined["time"] == traced["time"]


def test_the_program_runs_twice_only_when_asked(gprof):
    assert gprof.scenario("repeat 2 device", *ADDRESSES).stdout == sums(2)
    run = gprof.scenario("repeat 2 device", "--with-addresses")
    assert run.stdout == sums(2, 2)
    assert run.report.launches() == {"add_one": 2}


def test_addresses_add_their_stride_to_the_counters_findings(gprof):
    report = gprof.scenario(STRIDED, "--with-addresses").report
    assert strides(report) == [("uncoalesced-global", 8, 32)]
    assert report.kernel("read_strided")["instructions"] > 0


def test_a_kernel_known_to_be_long_is_left_alone(gprof):
    report = gprof.scenario("long_kernel", "--mode", "trace", "--with-addresses").report
    assert report.skips("churn")["source"] == "budget"
    assert gprof.scenario("two_kernels", *ADDRESSES).report.skips("churn")["source"] == "one-lane"


@pytest.mark.stand_in
def test_a_failed_run_is_not_repeated(gprof):
    run = gprof.profile(["sh", "-c", "echo once; exit 3"], "--with-addresses")
    assert (run.status, run.stdout) == (3, "once\n")


@pytest.mark.stand_in
def test_a_run_that_was_told_to_stop_is_not_repeated(gprof):
    script = 'trap told=1 TERM; "$@"; kill -TERM $PPID; until [ "$told" ]; do sleep 0.05; done'
    command = ["sh", "-c", script, "sh", *gprof.program("repeat 2 device")]
    run = gprof.profile(command, "--with-addresses")
    assert (run.status, run.stdout) == (0, sums(2))


@pytest.mark.stand_in
def test_a_hangup_under_nohup_stops_nothing(gprof):
    command = ["sh", "-c", '"$@"; kill -HUP $PPID', "sh", *gprof.program("repeat 2 device")]
    assert gprof.run("nohup", *gprof.collector("--with-addresses"), *command).stdout == sums(2, 2)


@pytest.mark.stand_in
def test_a_run_under_slurm_is_joined_from_a_shell(gprof):
    shell = gprof.environment
    gprof.environment = shell | {"SLURM_PROCID": "0"}
    gprof.scenario(STRIDED, "--mode", "trace")
    gprof.environment = shell
    join(gprof, STRIDED)
    assert strides(gprof.report()) == [("uncoalesced-global", 8, 32)]


def test_a_traced_run_and_an_addresses_run_compare_as_the_same(gprof):
    traced = gprof.trace
    gprof.scenario(STRIDED)
    gprof.trace = gprof.folder / "addresses.gprof"
    gprof.scenario(STRIDED, *ADDRESSES)
    for before, after in ((traced, gprof.trace), (gprof.trace, traced)):
        ending = gprof.run(gprof.bin / "gprof-analyze", "check", before, after)
        assert ending.status == 0, ending


@pytest.mark.stand_in
def test_only_a_traced_run_of_the_same_program_is_joined(gprof):
    for name in ("scenarios", "kernels.cubin"):
        shutil.copy(gprof.test_bin / name, gprof.folder)
    gprof.test_bin = gprof.folder
    gprof.scenario("repeat 2 device", "--mode", "trace")
    before = gprof.trace.read_bytes()
    refusals = [join(gprof, "repeat 3 device")]
    os.utime(gprof.folder / "scenarios", (0, 0))
    refusals.append(join(gprof, "repeat 2 device"))
    assert gprof.trace.read_bytes() == before
    assert join(gprof, "repeat 2 device", "--force").status == 0
    gprof.scenario("repeat 2 device", *ADDRESSES)
    refusals.append(join(gprof, "repeat 2 device"))
    gprof.trace.unlink()
    refusals.append(join(gprof, "repeat 2 device"))
    causes = ["other arguments", "another build", "no traced run", "No such file"]
    for ending, cause in zip(refusals, causes, strict=True):
        assert (ending.status, ending.stdout, cause in ending.stderr) == (125, "", True), ending


@pytest.mark.stand_in
def test_with_counters_denied_the_report_ends_with_a_command_that_works(gprof):
    gprof.environment["STAND_IN_FAULT"] = "counters-denied"
    gprof.environment["PATH"] = f"{gprof.bin}:{os.environ['PATH']}"
    gprof.trace = gprof.folder / "it's a trace.gprof"
    command = gprof.scenario(STRIDED, "--skip-kernels", "add_one|churn").stderr.splitlines()[-1]
    assert "--skip-kernels 'add_one|churn'" in command
    assert gprof.run("sh", "-c", command).status == 0
    assert strides(gprof.report()) == [("uncoalesced-global", 8, 32)]


@pytest.mark.stand_in
def test_a_missing_or_unusable_library_is_named(gprof):
    collect = gprof.collector(*ADDRESSES, "--sanitizer", "absent.so")
    ending = gprof.run(*collect, *gprof.program("repeat 1 device"))
    assert (ending.status, ending.stdout, "absent.so" in ending.stderr) == (125, "", True)
    run = gprof.scenario("repeat 1 device", *ADDRESSES, "--sanitizer", __file__)
    assert (run.stdout, run.report["complete"]) == (sums(1), False)
    assert run.report.notices() == ["sanitizer-unusable"]
    gprof.environment["STAND_IN_FAULT"] = "no-patches"
    run = gprof.scenario("repeat 1 device", *ADDRESSES)
    assert (run.stdout, run.report.skips("add_one")["source"]) == (sums(1), "failed")
