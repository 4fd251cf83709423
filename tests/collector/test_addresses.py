"""Lane addresses: --mode addresses, --with-addresses and --join."""

import os
import shutil

import pytest

from marks import quick, stand_in
from profiling import sums
from replays import ADD_ONE_SECTORS, WIDE_SECTORS

pytestmark = pytest.mark.usefixtures("addresses_are_built")
ADDRESSES = ["--mode", "addresses"]
STRIDED = "steady 5000 8"


def join(gprof, words, *options):
    collect = [gprof.bin / "gprof-collect", "--join", gprof.trace, *options]
    return gprof.run(*collect, *gprof.program(words))


def strides(report):
    return [(each["rule"], each["ratio"], each["stride_bytes"]) for each in report.line_warnings()]


def test_it_finds_the_stride_and_the_times_without_counters(gprof):
    run = gprof.profile_unchanged(gprof.program(STRIDED), *ADDRESSES)
    assert run.report["complete"]
    assert strides(run.report) == [("uncoalesced-global", 8, 32)]
    kernel = run.report.kernel("read_strided")
    assert (kernel["launches"], kernel["timed_launches"]) == (10, 10)
    assert kernel["global_load_sectors"] == 8 * WIDE_SECTORS
    assert kernel["achieved_occupancy"] is None
    assert run.report.skips("read_strided") == {"counters": "mode-addresses"}
    assert "32 bytes apart" in run.stderr


@quick
def test_it_gives_the_three_findings(gprof):
    warnings = gprof.scenario("three_faults", *ADDRESSES).report.line_warnings()
    assert {each["kernel"]: each["rule"] for each in warnings} == {
        "read_strided": "uncoalesced-global",
        "read_column": "bank-conflict",
        "split_by_lane": "divergent-branch",
    }


def test_what_only_a_kernels_code_tells_reaches_the_report(gprof):
    report = gprof.scenario("copies_between_barriers", *ADDRESSES).report
    if not report["gpus"][0]["compute_capability"].startswith("9."):
        pytest.skip("the counts below are Hopper's")
    kernel = report.kernel("copy_between_barriers")
    assert (kernel["blocks_per_sm"], kernel["occupancy_limiters"]) == (64 // 16, ["barriers"])
    assert kernel["shared_wavefronts"] is None
    assert report.skips("copy_between_barriers")["shared_wavefronts"] == "async-copies"
    assert report.kernel("add_one")["shared_wavefronts"] == 0


def test_a_waiting_kernel_has_its_reason(gprof):
    report = gprof.profile_unchanged(gprof.program("waits_for host"), *ADDRESSES).report
    assert report.launches() == {"wait_for_flag": 4, "add_one": 4}
    assert report.skips("wait_for_flag")["source"] == "needs-peer"


def test_each_thread_and_each_new_context_is_counted_apart(gprof):
    for words, shapes in (("resets", 3), ("threads 4 200", 4)):
        kernel = gprof.scenario(words, *ADDRESSES).report.kernel("add_one")
        assert [each["global_load_sectors"] for each in kernel["shapes"]] == [
            ADD_ONE_SECTORS
        ] * shapes


def test_a_graphs_kernels_get_their_addresses(gprof):
    run = gprof.profile_unchanged(gprof.program("graph 2 2"), *ADDRESSES)
    assert strides(run.report) == [("uncoalesced-global", 8, 32)]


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
    for key in ("wall_ns", "run_ns", "paused_ns", "busy_ns"):
        assert joined["time"][key] == traced["time"][key]


def test_with_addresses_adds_them_to_a_trace_in_one_run(gprof):
    run = gprof.scenario(STRIDED, "--mode", "trace", "--with-addresses")
    assert run.stdout.count("sum") == 1
    assert run.report.kernel("read_strided")["timed_launches"] == 10
    assert strides(run.report) == [("uncoalesced-global", 8, 32)]


def test_addresses_add_their_stride_to_the_counters_findings(gprof):
    report = gprof.scenario(STRIDED, "--with-addresses").report
    assert strides(report) == [("uncoalesced-global", 8, 32)]
    assert report.kernel("read_strided")["achieved_occupancy"] > 0


@stand_in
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
        # The gaps between launches are this host's, however busy it is.
        ending = gprof.run(gprof.bin / "gprof-analyze", "check", "--max-span=off", before, after)
        assert ending.status == 0, ending


@stand_in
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


@stand_in
def test_a_missing_or_unusable_library_is_named(gprof):
    collect = gprof.collector(*ADDRESSES, "--sanitizer", "absent.so")
    ending = gprof.run(*collect, *gprof.program("repeat 1 device"))
    assert (ending.status, ending.stdout, "absent.so" in ending.stderr) == (125, "", True)
    run = gprof.scenario("repeat 1 device", *ADDRESSES, "--sanitizer", __file__)
    assert (run.stdout, run.report["complete"]) == (sums(1), True)
    assert run.report.notices() == ["sanitizer-unusable"]
    gprof.environment["STAND_IN_FAULT"] = "no-patches"
    run = gprof.scenario("repeat 1 device", *ADDRESSES)
    assert (run.stdout, run.report.skips("add_one")["source"]) == (sums(1), "failed")
