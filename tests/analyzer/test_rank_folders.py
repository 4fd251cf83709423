"""A folder with a generated torch.profiler file for each rank."""

import gzip
import json

import pytest

from analyzing import csv_rows
from torch_traces import PID, launch, trace_text

STEPS, COMPUTING, TRANSFER, LATE = 10, 2000, 100, 1000  # microseconds
ELEMENTS = 1 << 20


def rank_text(rank, ranks=3, slow=1, late=LATE, begin=0, layer="layer"):
    """Each rank is on a host of its own, whose clock is `rank` seconds ahead."""
    reduced = {"Collective name": "allreduce", "dtype": "Float", "Process Group Name": "0"}
    reduced |= {"In msg nelems": ELEMENTS, "Out msg nelems": ELEMENTS, "Group size": ranks}
    events = []
    for step in range(STEPS):
        start = begin + 1_000_000 * (1 + rank) + step * (COMPUTING + late + TRANSFER)
        computing = COMPUTING + (late if rank == slow else 0)
        rest = COMPUTING + late + TRANSFER - computing
        events += launch(f"{layer}(float*)", start, computing, 2 * step + 1)
        name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
        events += launch(name, start + computing, rest, 2 * step + 2, reduced)
    return trace_text(events, distributedInfo={"rank": rank, "world_size": ranks})


def write_job(folder, **plan):
    folder.mkdir()
    # The names are not in the order of the ranks.
    (folder / "c.json").write_text(rank_text(0, **plan))
    (folder / "b.json.gz").write_bytes(gzip.compress(rank_text(1, **plan).encode()))
    (folder / "a.json").write_text(rank_text(2, **plan))
    return folder


@pytest.fixture
def job(analyzer):
    return write_job(analyzer.folder / "job")


def test_a_folder_is_one_job(analyzer, job):
    report = analyzer.report(job)
    assert report["complete"]
    assert [process["rank"] for process in report["processes"]] == [0, 1, 2]
    assert [gpu["idle_ns"] for gpu in report["gpus"]] == [0, 0, 0]
    assert [(one["rule"], one["rank"]) for one in report["findings"]] == [("straggler", 1)]
    assert [clock["offset_ns"] for clock in report["clocks"]] == [0, -(10**9), -2 * 10**9]
    [all_reduce] = report["collectives"]
    assert all_reduce["waiting_ns"] == 2 * STEPS * LATE * 1000
    assert all_reduce["transfer_ns"] == 3 * STEPS * TRANSFER * 1000
    rate = 4 * ELEMENTS * (2 * 2 / 3) / (TRANSFER * 1e-6)
    assert all_reduce["bus_bytes_per_second"] == pytest.approx(rate)
    assert "up to 0 ns of error is left" in " ".join(analyzer.output("report", job).split())


def test_an_export_has_every_rank_on_one_clock(analyzer, job):
    rows = csv_rows(analyzer.export(job, "csv", "--table", "launches"))
    assert len(rows) == 3 * 2 * STEPS
    assert len({row["start_ns"] for row in rows[:3]}) == 1


def test_the_gate_sees_a_new_straggler(analyzer, job):
    balanced = write_job(analyzer.folder / "balanced", late=0)
    assert analyzer.run("check", job, job).status == 0
    assert analyzer.run("check", balanced, job).status == 1
    ending = analyzer.run("check", balanced, job, "--findings", "all")
    assert ending.status == 1
    assert "straggler" in ending.stdout


def test_other_files_and_copies_cost_nothing(analyzer, job):
    clean = analyzer.report(job)
    (job / "config.json").write_text(json.dumps({"learning_rate": 0.1}))
    (job / "notes.txt").write_text("tuesday")
    (job / "a.json.gz").write_bytes(gzip.compress((job / "a.json").read_bytes()))
    report = analyzer.report(job)
    assert report["complete"]
    assert report["kernels"] == clean["kernels"]
    assert "config.json" in report["notices"][-1]["message"]


def test_the_windows_of_a_rank_are_one_process(analyzer, job):
    one = analyzer.report(job)
    for rank in range(3):
        (job / f"0-{rank}.json").write_text(rank_text(rank, begin=60_000_000, layer="later"))
    report = analyzer.report(job)
    assert (report["complete"], report["notices"]) == (True, one["notices"])
    assert [process["rank"] for process in report["processes"]] == [0, 1, 2]
    assert sorted(each["launches"] for each in report["kernels"]) == [30, 30, 60]
    assert report["collectives"][0]["waiting_ns"] == 2 * 2 * STEPS * LATE * 1000
    # Each window begins with a call, 10 us ahead of its first kernel.
    assert [gpu["idle_ns"] for gpu in report["gpus"]] == [10_000] * 3
    window = STEPS * (COMPUTING + LATE + TRANSFER) + 10
    assert report["time"]["not_captured_ns"] == (60_000_000 - window) * 1000


def test_a_copy_or_an_earlier_run_of_a_rank_is_left_out(analyzer, job):
    clean = analyzer.report(job)
    (job / "0-copy.json").write_text(rank_text(1))
    (job / "0-old.json").write_text(rank_text(2, begin=-900_000).replace(str(PID), "77"))
    report = analyzer.report(job)
    assert (report["gpus"], report["findings"]) == (clean["gpus"], clean["findings"])
    said = " ".join(each["message"] for each in report["notices"] if each["code"] == "other-runs")
    assert "0-copy.json" in said


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_rank_that_is_cut_short_costs_only_its_own(analyzer, job, kept):
    text = (job / "a.json").read_text()
    (job / "a.json").write_text(text[: int(len(text) * kept)])
    report = analyzer.report(job)
    assert not report["complete"]
    assert "a.json" in report["losses"][0]
    assert [(one["rule"], one["rank"]) for one in report["findings"]] == [("straggler", 1)]


def test_a_folder_without_ranks_says_what_to_do(analyzer):
    folder = analyzer.folder / "reports"
    folder.mkdir()
    assert "has no .json, .json.gz or .sqlite file" in analyzer.refusal("report", folder)
    (folder / "rank0.nsys-rep").write_bytes(b"NVIDIA Tegra Profiler Report")
    assert "nsys export --type sqlite" in analyzer.refusal("report", folder)


def test_an_export_neither_replaces_nor_exposes_a_rank(analyzer, job):
    text = (job / "a.json").read_text()
    command = ("export", job, "--format", "perfetto", "-o")
    assert "is being read" in analyzer.refusal(*command, job / "a.json")
    assert (job / "a.json").read_text() == text
    (job / "c.json").chmod(0o600)
    analyzer.output(*command, "out.json")
    assert (analyzer.folder / "out.json").stat().st_mode & 0o077 == 0
