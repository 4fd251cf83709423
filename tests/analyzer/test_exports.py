"""Exports of real recordings, read as existing scripts read them."""

import collections
import json
import os
import re
from decimal import Decimal

import pytest

from analyzing import csv_rows, gpu_totals, log_rows, log_sum, nvprof_rows, nvprof_sum
from profiling import RECORDINGS
from torch_traces import event as torch_event
from torch_traces import launch, trace_text

TOUR = RECORDINGS / "tour.gprof"
PYTORCH = RECORDINGS / "pytorch.gprof"
RANKS = RECORDINGS / "ranks.gprof"
COUNTERS = (
    "gld_coherent,gld_incoherent,gst_coherent,gst_incoherent,branch,divergent_branch,instructions,"
    "warp_serialize,local_load,local_store,cta_launched"
)
OPTIONS = (
    "memtransferhostmemtype,memtransferdir,memtransfersize,branch,cacheconfigrequested,streamid,"
    "cacheconfigexecuted,regperthread,stasmemperblock,dynsmemperblock,threadblocksize,gridsize3d,"
    "gpuendtimestamp,gpustarttimestamp,timestamp,conckerneltrace,countermodeaggregate"
)


def test_the_csv_log_meets_what_old_parsers_assume(analyzer):
    text = analyzer.export(PYTORCH, "legacy-csv")
    lines = text.split("\n")
    assert [line.split()[1] for line in lines[:5]] == [
        "CUDA_PROFILE_LOG_VERSION",
        "CUDA_DEVICE",
        "CUDA_CONTEXT",
        "CUDA_PROFILE_CSV",
        "TIMESTAMPFACTOR",
    ]
    assert (lines[5], lines[-1]) == ("method,gputime,cputime,occupancy", "")
    assert all(re.fullmatch(r"[\w.$]+(,\d+\.\d{3}){2,3}", line) for line in lines[6:-1])
    assert (len(lines) - 7, log_sum(log_rows(text))) == gpu_totals(analyzer.report(PYTORCH))


def test_key_value_rows_meet_what_old_parsers_assume(analyzer):
    lines = analyzer.export(TOUR, "legacy-log").splitlines()
    assert len(lines) - 5 == gpu_totals(analyzer.report(TOUR))[0]
    assert all(re.fullmatch(r"method=\[ \w+ \] (\w+=\[ \d+\.\d{3} \] )+", row) for row in lines[5:])


def test_options_have_fixed_places_and_their_old_quirks(analyzer):
    lines = analyzer.export(TOUR, "legacy-log", "--columns", OPTIONS).splitlines()
    assert lines[4] == (
        "timestamp,gpustarttimestamp,gpuendtimestamp,method,gputime,cputime,gridsizeX,gridsizeY,"
        "gridsizeZ,threadblocksizeX,threadblocksizeY,threadblocksizeZ,dynsmemperblock,"
        "stasmemperblock,regperthread,occupancy,streamid,cacheconfigexecuted,cacheconfigrequested,"
        "branch,memtransfersize,memtransferdir,memtransferhostmemtype"
    )
    assert lines[5].endswith(" memtransferdir=[ 1 ] memtransferhostmemtype=[ 0 ]")
    (padded,) = (line for line in lines if "transpose_padded" in line)
    tile = 32 * 33 * 4
    assert (
        f"threadblocksize=[ 32, 8, 1 ] dynsmemperblock=[ 0 ] stasmemperblock=[ {tile} ]" in padded
    )
    assert " cacheconfigrequested=[ 0 ]cacheconfigexecuted=[ 0 ]branch=[ " in padded
    for row in log_rows(analyzer.export(TOUR, "legacy-csv", "--columns", OPTIONS)):
        assert int(row["gpuendtimestamp"], 16) - int(row["gpustarttimestamp"], 16) == log_sum([row])
        if row["method"].startswith("memcpy"):
            assert row["memtransferdir"] == {"HtoD": "1", "DtoH": "2"}[row["method"][6:10]]


def test_old_counters_follow_from_the_tours_arithmetic(analyzer):
    rows = log_rows(analyzer.export(TOUR, "legacy-csv", "--columns", COUNTERS))

    def counters(kernel, *names):
        (row,) = (row for row in rows if kernel in row["method"])
        return [int(row[name]) for name in names]

    # 2^23 threads each read one float of a 32-byte struct, and write one of an array.
    ideal = 2**23 * 4 // 32
    assert counters("weigh_structs", "gld_coherent", "gld_incoherent") == [ideal, 7 * ideal]
    assert counters("weigh_structs", "gst_coherent", "gst_incoherent") == [ideal, 0]
    assert counters("weigh_structs", "cta_launched", "local_load") == [2**23 // 256, 0]
    # Each warp's read of a column of the tile takes 32 passes.
    assert counters("transpose_conflicting", "warp_serialize") == [4096 * 4096 // 32 * 31]
    assert counters("transpose_padded", "warp_serialize") == [0]
    assert counters("mix_divergent", "divergent_branch") == [2**22 // 32]


def test_an_unmeasured_launch_has_no_counter_and_never_zero(analyzer):
    only_sampled = RECORDINGS / "stalls.gprof"
    ending = analyzer.run("export", only_sampled, "--format", "legacy-csv", "--columns", "branch")
    assert {row["branch"] for row in log_rows(ending.stdout) if row["occupancy"]} == {None}
    assert "with no branch" in ending.stderr


def test_the_tours_faults_are_found_again_in_its_log(analyzer):
    log = analyzer.file(analyzer.export(TOUR, "legacy-log", "--columns", COUNTERS))
    found = {(f["kernel"].split("(")[0], f["rule"]) for f in analyzer.report(log)["findings"]}
    assert found == {
        ("weigh_structs", "uncoalesced-global"),
        ("transpose_conflicting", "bank-conflict"),
        ("mix_divergent", "divergent-branch"),
    }
    for pair in (log, TOUR), (TOUR, log):
        assert analyzer.run("check", *pair).status == 0


@pytest.mark.parametrize("unit", ["col", "ns", "us", "ms"])
def test_nvprofs_tables_add_up_in_every_unit(analyzer, unit):
    report = analyzer.report(PYTORCH)
    units, *rows = nvprof_rows(analyzer.export(PYTORCH, "nvprof-trace", "-u", unit))
    assert unit in ("col", units["Duration"])
    assert (len(rows), nvprof_sum(units, rows, "Duration")) == gpu_totals(report)
    copies = [row for row in rows if row["Name"].startswith("[CUDA memcpy")]
    assert nvprof_sum(units, copies, "Size") == sum(report.totals("copies", "bytes").values())
    seconds = nvprof_sum(units, copies[:1], "Duration") / 1e9
    rate = nvprof_sum(units, copies[:1], "Size") / seconds / 2**30
    assert float(copies[0]["Throughput"]) == pytest.approx(rate, abs=1e-6)

    units, *rows = nvprof_rows(analyzer.export(PYTORCH, "nvprof-api", "-u", unit))
    call_time = sum(report.totals("api_calls", "total_ns").values())
    assert nvprof_sum(units, rows, "Duration") == call_time

    units, *rows = nvprof_rows(analyzer.export(PYTORCH, "nvprof-summary", "-u", unit))
    for kind, time in ("GPU activities", gpu_totals(report)[1]), ("API calls", call_time):
        group = [row for row in rows if row["Type"] == kind]
        shares = [float(row["Time(%)"]) for row in group]
        assert nvprof_sum(units, group, "Time") == time
        assert (sum(shares), shares) == (pytest.approx(100), sorted(shares, reverse=True))


def test_nvprofs_metrics_are_in_its_scales(analyzer):
    rows = nvprof_rows(analyzer.export(TOUR, "nvprof-metrics"))
    means = {r["Metric Name"]: r["Avg"] for r in rows if r["Kernel"].startswith("weigh_structs")}
    assert (means["gld_efficiency"], means["gld_transactions"]) == ("12.500000%", str(2**23))
    assert 0 < float(means["achieved_occupancy"]) <= 1


@pytest.mark.parametrize("form", ["summary", "trace", "metrics", "events"])
@pytest.mark.parametrize("options", [[], ["--text"]])
def test_nvprofs_tables_can_keep_names_mangled(analyzer, form, options):
    kernel = analyzer.report(TOUR).kernel("weigh_structs")
    text = analyzer.export(TOUR, f"nvprof-{form}", "--mangled", *options)
    assert kernel["mangled_name"] in text
    assert kernel["name"] not in text


def test_each_process_can_have_its_own_file(analyzer):
    analyzer.export(RANKS, "nvprof-trace", "-o", "rank%r.csv")
    names = sorted(os.listdir(analyzer.folder))
    report = analyzer.report(RANKS)
    assert names == sorted({f"rank{each['rank']}.csv" for each in report["processes"]})
    totals = [gpu_totals(analyzer.report(name)) for name in names]
    assert tuple(map(sum, zip(*totals, strict=True))) == gpu_totals(report)


def test_the_tidy_tables_agree_with_the_report(analyzer):
    report = analyzer.report(PYTORCH)
    text = analyzer.export(PYTORCH, "csv")
    rows = csv_rows(text)
    assert text.count("\r\n") == text.count("\n") == len(rows) + 1
    assert all(None not in row and None not in row.values() for row in rows)
    assert (len(rows), sum(int(row["duration_ns"]) for row in rows)) == gpu_totals(report)
    estimates = sum(kernel["estimated_launches"] for kernel in report["kernels"])
    assert sum(row["estimated"] == "true" for row in rows) == estimates > 0
    for table, keys in (
        ("kernels", ["name", "launches", "total_ns", "branches", "verdict"]),
        ("findings", ["rule", "kernel", "line", "time_at_stake_ns", "message"]),
    ):
        rows = csv_rows(analyzer.export(PYTORCH, "csv", "--table", table))
        expected = [["" if e[key] is None else str(e[key]) for key in keys] for e in report[table]]
        assert [[row[key] for key in keys] for row in rows] == expected


@pytest.mark.parametrize("path", [TOUR, PYTORCH, RANKS], ids=lambda path: path.stem)
def test_perfettos_slices_nest_and_its_arrows_join_them(analyzer, path):
    report = analyzer.report(path)
    events = json.loads(analyzer.export(path, "perfetto"), parse_float=Decimal)["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    work = [event for event in slices if event["cat"] in ("kernel", "copy", "memset")]
    assert (len(work), sum(event["dur"] for event in work) * 1000) == gpu_totals(report)
    ranges = sum(each["count"] for each in report["nvtx"] if each["kind"] == "range")
    assert sum(event["cat"] == "nvtx" for event in slices) == ranges
    findings = [event["args"]["rule"] for event in events if event.get("cat") == "finding"]
    assert findings == [finding["rule"] for finding in report["findings"]]

    open_ends = collections.defaultdict(list)
    for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
        ends = open_ends[event["tid"]]
        ends[:] = [end for end in ends if end > event["ts"]]
        assert not ends or event["ts"] + event["dur"] <= ends[-1]
        ends.append(event["ts"] + event["dur"])

    ids = {(event["tid"], event["ts"]): event["args"].get("correlation") for event in slices}
    starts, ends = ({e["id"]: ids[e["tid"], e["ts"]] for e in events if e["ph"] == p} for p in "sf")
    assert starts == ends
    assert len(starts) > 0.9 * len(work)


def folded_rows(text):
    """As flamegraph.pl reads them."""
    rows = [re.fullmatch(r"(.*)\s+?(\d+)", line).groups() for line in text.splitlines()]
    assert not any(re.search(r"\s\d+(\.\d*)?$", stack) for stack, _ in rows)
    return [(stack.split(";"), int(time)) for stack, time in rows]


@pytest.mark.parametrize("path", [TOUR, PYTORCH, RANKS])
def test_folded_stacks_hold_all_gpu_time_and_all_idle_time(analyzer, path):
    report = analyzer.report(path)
    totals = collections.Counter()
    for stack, time in folded_rows(analyzer.export(path, "folded")):
        totals[stack[0]] += time
    idle = sum(gpu["idle_ns"] for gpu in report["gpus"])
    assert totals == {"GPU busy": gpu_totals(report)[1], "GPU idle": idle}


def stacked_launches(function, kernel):
    """Two launches of 30 us, from line 7 of a function that line 3 calls."""
    events = [torch_event("python_function", "/src/train.py(3): main", 0, 1000)]
    for number in (1, 2):
        start = 300 * number
        events.append(
            torch_event("python_function", f"/src/train.py(7): {function}", start - 50, 250)
        )
        events.append(torch_event("cpu_op", "aten::add", start - 5, 20))
        events += launch(kernel, start, 30, number)
    return trace_text(events)


def test_names_do_not_break_folded_stacks(analyzer):
    path = analyzer.file(stacked_launches("a;b\nc", "tile 32"), "trace.json")
    frames = ["main (train.py:3)", "a,b\\nc (train.py:7)", "aten::add"]
    assert folded_rows(analyzer.export(path, "folded", "--table", "gpu")) == [
        (["GPU busy", *frames, "tile_32"], 60_000)
    ]
    idle = folded_rows(analyzer.export(path, "folded", "--table", "idle"))
    assert {stack[0] for stack, _ in idle} == {"GPU idle"}
    assert sum(time for _, time in idle) == 270_000


def test_perfettos_launches_carry_their_stacks(analyzer):
    path = analyzer.file(stacked_launches('say "hi"', "add"), "trace.json")
    exported = json.loads(analyzer.export(path, "perfetto"))
    kernel = next(event for event in exported["traceEvents"] if event.get("cat") == "kernel")
    names = ["aten::add", 'say "hi" (train.py:7)', "main (train.py:3)"]
    assert (kernel["args"]["line"], kernel["args"]["operator"]) == ("train.py:7", "aten::add")
    assert kernel["args"]["stack"] == " < ".join(names)
    frame = str(kernel["sf"])
    for name in names:
        assert exported["stackFrames"][frame]["name"] == name
        frame = exported["stackFrames"][frame].get("parent")
    assert frame is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["legacy-csv", "--columns", "gld_incoherant"], "'gld_incoherant' is no option or counter"),
        (["legacy-csv", "--config", "absent"], "absent"),
        (["legacy-csv", "--table", "kernels"], "takes no --table"),
        (["nvprof-trace", "-u", "min"], "got 'min'"),
        (["csv", "--table", "all"], "got 'all'"),
        (["folded", "--table", "all"], "gpu or idle"),
        (["perfetto", "--context", "1"], "takes no --context"),
    ],
)
def test_a_bad_option_is_refused_and_the_old_file_stays(analyzer, options, words):
    old = analyzer.file("precious")
    assert words in analyzer.refusal("export", TOUR, "-o", old, "--format", *options)
    assert (old.read_text(), os.listdir(analyzer.folder)) == ("precious", [old.name])
