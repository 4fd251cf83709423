"""Every kind of memory and of launch keeps its result, and is measured by default."""

import kinds
import pytest
from kinds import DENSE, GATHER, WARPS, correct_report, measured, sectors

from profiling import short_name

pytestmark = [pytest.mark.gpu, pytest.mark.quick]

# With each case, its kernel and the sectors that a warp loads and stores.
WIPED = (GATHER + DENSE, 2 * DENSE)
MEMORY = {
    "texture_array": ("from_texture_array", GATHER, DENSE),
    "linear_texture": ("from_linear_texture", GATHER, DENSE),
    "surface": ("from_surface", GATHER, DENSE),
    "device_variable": ("from_device_variable", GATHER + DENSE, DENSE),
    "constant": ("from_constant", GATHER, DENSE),
    "managed": ("from_managed", *WIPED),
    "pooled": ("from_pooled", *WIPED),
    "mapped": ("from_mapped", *WIPED),
    "pinned": ("from_pinned", *WIPED),
    "registered": ("from_registered", *WIPED),
    "pointer_in_memory": ("from_pointer_in_memory", GATHER + DENSE + 1, 2 * DENSE),
}
LAUNCHES = [
    *("clusters", "cooperative", "polling_barrier", "prints", "threads", "twins"),
    *("dependent_launch", "host_node", "changed_node", "updated_graph"),
]


@pytest.fixture(scope="module")
def memory(shared_gprof):
    return kinds.profile(shared_gprof, MEMORY)


@pytest.fixture(scope="module")
def launches(shared_gprof):
    return kinds.profile(shared_gprof, LAUNCHES)


@pytest.mark.parametrize("case", MEMORY)
def test_a_replay_has_the_launchs_memory(memory, case):
    name, *expected = MEMORY[case]
    kernel = measured(correct_report(memory, case), name)
    assert [*sectors(kernel)] == expected
    assert kernel["launches"] == 1


def test_a_cluster_keeps_its_size(launches):
    kernel = measured(correct_report(launches, "clusters"), "in_clusters")
    assert sectors(kernel) == (GATHER, DENSE)


@pytest.mark.parametrize(
    ("case", "name"), [("cooperative", "cooperating"), ("polling_barrier", "polling")]
)
def test_blocks_that_wait_for_each_other(launches, case, name):
    kernel = measured(correct_report(launches, case), name)
    loads, stores = sectors(kernel)
    assert stores == 2 * DENSE
    assert kernel["global_atomic_sectors"] == 64  # each block arrives once
    # A poll wastes no sector, so however many there were, the waste is the gather's.
    assert loads >= GATHER + DENSE
    assert kernel["global_load_sectors"] - kernel["global_load_ideal_sectors"] == (32 - 4) * WARPS


def test_a_printing_kernel_prints_once(launches):
    kernel = measured(correct_report(launches, "prints"), "printing")
    assert (launches.stdout + launches.stderr).count("the GPU says") == 1
    assert "the GPU says 64\n" in launches.stdout
    # One thread's printf adds a little.
    assert sectors(kernel) == pytest.approx((GATHER, DENSE), abs=1)


@pytest.mark.parametrize("thread", range(4))
def test_launches_of_several_threads(launches, thread):
    kernel = measured(correct_report(launches, "threads"), f"on_thread<{thread}>")
    assert sectors(kernel) == (GATHER, DENSE)
    assert kernel["launches"] == 20


def test_two_kernels_of_one_name_have_their_own_counts(launches):
    kernels = correct_report(launches, "twins")["kernels"]
    twins = [each for each in kernels if short_name(each["name"]) == "twin"]
    assert [(each["launches"], each["counters_share"]) for each in twins] == [(1, 1), (1, 1)]
    assert sorted(map(sectors, twins)) == [(2 * DENSE, DENSE), (GATHER, DENSE)]


def test_a_dependent_launch_reads_what_the_one_before_it_wrote(launches):
    report = correct_report(launches, "dependent_launch")
    assert sectors(measured(report, "leading")) == (0, DENSE)
    assert sectors(measured(report, "depending")) == (GATHER + DENSE, DENSE)


def test_the_kernels_on_both_sides_of_a_host_node(launches):
    report = correct_report(launches, "host_node")
    before, after = measured(report, "before_host_node"), measured(report, "after_host_node")
    assert (sectors(before), sectors(after)) == ((0, DENSE), WIPED)
    assert before["graph_launches"] == after["graph_launches"] == 10


def test_a_kernel_in_the_body_of_a_conditional_node(gprof):
    kernel = measured(correct_report(kinds.profile(gprof, ["while_node"]), "while_node"), "in_loop")
    assert (kernel["launches"], *sectors(kernel)) == (50, GATHER, DENSE)


def test_a_whole_graph_that_begins_with_a_loop_lasts_as_long_as_its_rounds(gprof):
    def traced(*options):
        run = kinds.profile(gprof, ["while_node"], "--mode", "trace", *options)
        return correct_report(run, "while_node")

    nodes, whole = traced(), traced("--whole-graphs")
    (graph,) = (each for each in whole["kernels"] if each["name"].startswith("whole_graph_"))
    # Timed by itself, a brief kernel seems a little longer.
    assert graph["median_ns"] > 4 * nodes.kernel("in_loop")["median_ns"]


@pytest.mark.parametrize(
    ("case", "name"), [("changed_node", "in_changed_node"), ("updated_graph", "in_updated_graph")]
)
def test_each_version_of_a_graph_has_its_own_counts(launches, case, name):
    shapes = measured(correct_report(launches, case), name)["shapes"]
    found = {
        each["grid"][0]: (each["graph_launches"], *sectors(each, each["grid"][0] * 8))
        for each in shapes
    }
    assert found == {64: (10, 2 * DENSE, DENSE), 32: (10, GATHER, DENSE)}


def test_a_kernel_that_needs_a_peer_costs_only_its_own_figures(gprof):
    report = correct_report(kinds.profile(gprof, ["peer"]), "peer")
    waiting = report.kernel("waiting_for_host")
    assert report.skips("waiting_for_host")["source"] == "needs-peer"
    assert (waiting["timed_launches"], waiting["global_load_sectors"]) == (1, None)
    assert sectors(measured(report, "bystander")) == (GATHER, DENSE)


def test_a_fault_that_the_program_ignores_is_said_first(gprof):
    run = kinds.profile(gprof, ["out_of_bounds"])
    assert (run.status, run.stdout) == (0, "out_of_bounds correct\n")
    first = run.report["notices"][0]
    assert first["code"] == "kernel-fault"
    assert first["message"].startswith("The kernel straying faulted")
    assert "illegal" in first["message"].lower()
    assert "straying faulted" in run.stderr
    refusal = gprof.run(gprof.bin / "gprof-analyze", "check", gprof.trace, gprof.trace)
    assert refusal.status == 2
    assert "straying" in refusal.stdout + refusal.stderr
