"""torch.profiler's JSON. The files are generated, but for those in GPROF_FOREIGN_SAMPLES."""

import gzip
import json
from decimal import Decimal

import pytest

from analyzing import csv_rows, gpu_totals
from foreign_samples import foreign_samples
from torch_traces import call, event, flow, gpu_work, kernel, launch, trace_text, training_step

GPU_WORK = {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"}
STEPS = [row for step in range(3) for row in training_step(step, layers=4)]


def assert_totals(report, events):
    def sums(*categories):
        rows = [row for row in events if row.get("cat", "").lower() in categories]
        return len(rows), sum(round(row["dur"] * 1000) for row in rows)

    def reported(rows, count="count"):
        return sum(row[count] for row in rows), sum(row["total_ns"] for row in rows)

    assert gpu_totals(report) == sums(*GPU_WORK)
    assert reported(report["kernels"], "launches") == sums("kernel")
    assert reported(report["api_calls"]) == sums("cuda_runtime", "cuda_driver", "runtime")
    copies = [row for row in events if row.get("cat") in ("gpu_memcpy", "Memcpy")]
    copied = sum(row["args"].get("bytes", 0) for row in copies)
    assert sum(row["bytes"] or 0 for row in report["copies"]) == copied


def rules(report):
    return {finding["rule"] for finding in report["findings"]}


@foreign_samples("*.json*")
def test_a_real_file_has_the_totals_of_its_events(analyzer, path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        content = json.load(file, parse_float=Decimal)
    events = content if isinstance(content, list) else content["traceEvents"]
    assert_totals(analyzer.report(path), events)


SAVED = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "two gzip members": lambda text: b"".join(
        gzip.compress(half.encode()) for half in (text[:999], text[999:])
    ),
    "mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "sorted keys": lambda text: json.dumps(json.loads(text), sort_keys=True, indent=1).encode(),
    "a bare list": lambda text: json.dumps(json.loads(text)["traceEvents"]).encode(),
    "raw tab in a name": lambda text: text.replace("aten::t", "aten::\tt").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_has_its_totals_however_it_was_saved(analyzer, form):
    report = analyzer.report(analyzer.file(SAVED[form](trace_text(STEPS))))
    assert_totals(report, STEPS)
    assert report["complete"] and report["invalid_times"] == 0


def test_times_of_day_keep_their_nanoseconds(analyzer):
    start = Decimal("1712195495520871.001")
    events = [kernel("a", start, Decimal("1.001"), 1), kernel("a", start + Decimal("1.004"), 1, 2)]
    assert analyzer.report(analyzer.file(trace_text(events)))["time"]["between_work_ns"] == 3


@pytest.mark.parametrize(("second_start", "invalid"), [(20, 0), (1712195495520871, 1)])
def test_zero_is_a_time_only_in_a_file_that_starts_there(analyzer, second_start, invalid):
    events = [kernel("a", 0, 5, 1), kernel("a", second_start, 5, 2)]
    report = analyzer.report(analyzer.file(trace_text(events, baseTimeNanoseconds=None)))
    assert (report["kernels"][0]["launches"], report["invalid_times"]) == (2, invalid)


def test_the_process_and_its_gpu_are_described(analyzer):
    named = {"ph": "M", "name": "process_name", "pid": 4242, "args": {"name": "python3"}}
    memory = [
        {"ph": "i", "name": "[memory]", "ts": time, "args": {"Device Type": 1, "Device Id": 0}}
        for time in (3, 1, 2)
    ]
    for row, reserved in zip(memory, (4 << 20, 2 << 20, 6 << 20), strict=True):
        row["args"] |= {"Bytes": 512, "Total Reserved": reserved}
    events = [named, *memory, *launch("a", 1, 9, 1, {"registers per thread": 128})]
    text = trace_text(events, distributedInfo={"rank": 3}, host_name="node7")
    report = analyzer.report(analyzer.file(text))
    (process,), (gpu,), (only,) = report["processes"], report["gpus"], report["kernels"]
    assert [process[key] for key in ("name", "pid", "host", "rank")] == [
        "python3",
        4242,
        "node7",
        3,
    ]
    assert (gpu["name"], gpu["peak_memory_bytes"]) == ("Generated A100", 6 << 20)
    assert only["theoretical_occupancy"] == 65536 / 128 / 2048
    assert only["local_bytes_per_thread"] is None


def test_what_the_file_leaves_out_is_unknown(analyzer):
    events = [*launch("a", 1, 900, 1), gpu_work("kernel", "b", 1000, 9, 2, {})]
    events.append(gpu_work("gpu_memcpy", "Memcpy HtoD (Host -> Device)", 1010, 9, 3, {}))
    report = analyzer.report(analyzer.file(trace_text(events, deviceProperties=None)))
    assert [row["theoretical_occupancy"] for row in report["kernels"]] == [None, None]
    assert [row["registers_per_thread"] for row in report["kernels"]] == [32, None]
    assert report["copies"][0]["bytes"] is None
    assert (report["findings"], report["api_calls"][0]["failed"]) == ([], None)


def test_ranges_hold_their_work_and_explain_gaps(analyzer):
    events = [
        event("user_annotation", "step", 1, 9000),
        event("cpu_op", "aten::mm", 2, 20),
        *launch("a", 5, 100, 1),
        event("user_annotation", "load batch", 120, 8000),
        *launch("a", 8200, 50, 2),
        gpu_work("gpu_user_annotation", "step", 15, 8245, 0, {}),
    ]
    report = analyzer.report(analyzer.file(trace_text(events)))
    ranges = {(row["domain"] or "", row["name"]): row["gpu_ns"] for row in report["nvtx"]}
    assert ranges == {
        ("", "step"): 150_000,
        ("PyTorch", "aten::mm"): 100_000,
        ("", "load batch"): 0,
    }
    assert report["time"]["busy_ns"] == 150_000
    assert "load batch" in report["idle_gaps"][0]["message"]


def test_stacks_and_samples_are_as_the_collectors(analyzer):
    def python(name, start, duration):
        return event("python_function", name, start, duration)

    events = [
        python("train.py(99): main", 1, 9000),
        python("torch/autograd/profiler.py(400): _start_trace", 2, 1),
        python("nn.Module: Net_0", 10, 100),
        python("model.py(7): forward", 11, 90),
        python("<built-in function linear>", 12, 80),
        event("cpu_op", "aten::addmm", 13, 70),
        flow("s", "fwdbwd", 1, 13),
        *launch("a", 20, 30, 1),
        python("data.py(3): load", 120, 5000),
        python("hmac.py(38): new", 121, 4998),
        python("<built-in function sleep>", 122, 4996),
        event("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", 5200, 99, tid=5),
        event("cpu_op", "AddmmBackward0", 5201, 40, tid=5),
        flow("f", "fwdbwd", 1, 5201, tid=5),
        event("cpu_op", "aten::sum", 5250, 40, tid=5),
        *launch("b", 5260, 50, 2, tid=5),
    ]
    path = analyzer.file(trace_text(events))
    forward = "main (train.py);Net;forward (model.py:7);aten::addmm"
    folded = analyzer.output("export", path, "--format", "folded").splitlines()
    assert f"GPU busy;{forward};a 30000" in folded
    assert f"GPU busy;{forward};AddmmBackward0;aten::sum;b 50000" in folded
    assert any(
        line.endswith("load (data.py:3);new (hmac.py:38);sleeping 4996000") for line in folded
    )
    lines = {(each["file"], each["gpu_ns"]) for each in analyzer.report(path)["host_lines"]}
    assert lines == {("model.py", 80_000), ("data.py", 0), ("train.py", 0)}


def test_a_copy_has_its_kind_and_its_stream(analyzer):
    peer = event("gpu_memcpy", "Memcpy PtoP (Device -> Device)", 9, 1, pid=1, tid="stream 21")
    peer["args"] = {"fromDevice": 1, "inDevice": 1, "toDevice": 0, "bytes": 8}
    path = analyzer.file(trace_text([peer]))
    assert analyzer.report(path)["copies"][0]["kind"] == "PtoP"
    assert csv_rows(analyzer.export(path, "csv", "--table", "launches"))[0]["stream"] == "21"


def in_a_loop(*before_launch):
    """`before_launch` has the name and length of each call that follows a kernel."""
    events = []
    for step in range(200):
        time = 1000 * step + 1
        events += launch("a", time, 500, 10 * step + 1)
        for number, (name, length) in enumerate(before_launch):
            events.append(call(name, time + 6, length, 10 * step + 2 + number))
            time += length
    return events


def copies_from(memory):
    events = []
    for step in range(1, 21):
        name, time = f"Memcpy HtoD ({memory} -> Device)", 20_000 * step
        events.append(call("cudaMemcpyAsync", time, 10_000, 2 * step))
        events.append(gpu_work("gpu_memcpy", name, time, 10_000, 2 * step, {"bytes": 64 << 20}))
        events += launch("a", time + 10_000, 100, 2 * step + 1)
    return events


@pytest.mark.parametrize(
    ("rule", "faulty", "clean"),
    [
        ("pageable-copies", copies_from("Pageable"), copies_from("Pinned")),
        (
            "allocation-in-loop",
            in_a_loop(("cudaFree", 600), ("cudaMalloc", 390)),
            in_a_loop(("cudaFreeAsync", 600), ("cudaMallocAsync", 390)),
        ),
        ("too-few-blocks", launch("a", 1, 9000, 1, {"grid": [2, 1, 1]}), launch("a", 1, 9000, 1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rules_read_the_runtimes_calls_and_the_gpus_properties(analyzer, rule, faulty, clean):
    assert rule in rules(analyzer.report(analyzer.file(trace_text(faulty))))
    assert rule not in rules(analyzer.report(analyzer.file(trace_text(clean))))


@pytest.mark.parametrize("form", ["plain", "gzip", "zeros", "garbage"])
def test_a_cut_file_gives_its_whole_events_and_says_so(analyzer, form):
    whole = trace_text(STEPS).encode()
    kept = whole[: whole.rindex(b'"cat": "kernel"') + 120]
    stored = gzip.compress(whole, compresslevel=0)
    content = {
        "plain": kept,
        "gzip": stored[: stored.index(kept[-400:]) + 400],
        "zeros": kept + bytes(5000),
        "garbage": kept + b'"?"?' + whole[len(kept) :],
    }[form]
    report = analyzer.report(analyzer.file(content))
    assert_totals(report, STEPS[:-3])
    cause = "is not valid JSON after" if form == "garbage" else "is cut short"
    assert not report["complete"] and cause in report["losses"][0]


def test_a_wrong_checksum_is_not_passed_over(analyzer):
    packed = bytearray(gzip.compress(trace_text(STEPS * 20).encode()))
    packed[-6] ^= 1
    assert "damaged gzip data" in analyzer.report(analyzer.file(bytes(packed)))["losses"][0]


def test_a_file_without_gpu_work_says_why(analyzer):
    report = analyzer.report(analyzer.file(trace_text([event("cpu_op", "aten::mm", 1, 2)])))
    assert "ProfilerActivity.CUDA" in report["notices"][0]["message"]


REFUSED = {
    "has no traceEvents": lambda: '{"schema": 1, "kernels": []}',
    "none of torch.profiler's operators": lambda: '{"traceEvents": [{"ph": "X", "cat": "v8"}]}',
    "is cut short, and has none": lambda: trace_text(STEPS)[:200],
    "unpack it with gunzip": lambda: gzip.compress(b"method,gputime\n"),
    "nested over 64 deep": lambda: '{"traceEvents": [{"args": ' + "[" * 100_000,
    "value of over 16 MiB": lambda: '{"traceEvents": [{"name": "' + "a" * (17 << 20),
    "over 200 times its size": lambda: (
        gzip.compress(b'{"a": [') + gzip.compress(b"0," + b" " * (1 << 20)) * 70
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_other_json_and_what_is_past_a_limit_is_refused_with_the_cause(analyzer, cause):
    assert cause in analyzer.refusal("report", analyzer.file(REFUSED[cause]()))


def test_our_own_export_is_not_taken_for_a_trace(analyzer):
    exported = analyzer.export(analyzer.file(trace_text(STEPS)), "perfetto")
    assert "export for Perfetto" in analyzer.refusal("report", analyzer.file(exported))


def test_json_that_a_program_printed_does_not_hide_the_table_after_it(analyzer):
    log = analyzer.export(analyzer.file(trace_text(STEPS)), "nvprof-trace")
    report = analyzer.report(analyzer.file('{"loss": 0.5}\n' + log))
    assert gpu_totals(report)[0] == sum(row["cat"] in GPU_WORK for row in STEPS)
