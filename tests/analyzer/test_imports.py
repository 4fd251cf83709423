"""Opening the old profilers' files. Every file here is made up, after the layout of real ones."""

import csv
import io
import json
import re

import pytest

from analyzing import csv_rows, gpu_totals, log_rows, nvprof_rows

LOG_HEAD = """\
# CUDA_PROFILE_LOG_VERSION 2.0
# CUDA_DEVICE 1 Made-up GPU
# CUDA_CONTEXT 2
# CUDA_PROFILE_CSV 1
# TIMESTAMPFACTOR fffff60000000001
"""
LOG = f"""{LOG_HEAD}\
method,gputime,cputime,gridsizeX,gridsizeY,regperthread,occupancy,gld_incoherent,gld_coherent,memtransfersize
memcpyHtoD,1250.500,1300.000,,,,,,,4096
_Z4blurPfi,2000.125,9.000,64,2,12,0.667,7000,1000
_Z4blurPfi,2000.375,7.000,64,2,12,0.667,7000,1000
memset32_post,1.500,4.000,1,1,4,0.250,0,0
memcpyDtoHasync,3.000,25.000,,,,,,,1024
"""
KEY_VALUES = """\
# CUDA_PROFILE_LOG_VERSION 1.4
# CUDA_DEVICE 0 Made-up GPU
method,gputime,cputime,gridSizeX,gridSizeY,registerPerThread,occupancy
method=[ memcopy ] gputime=[ 4.250 ] cputime=[ 14.000 ]
method=[ scan ] gputime=[ 10.500 ] cputime=[ 3.000 ] gridSize=[ 8, 4 ] registerPerThread=[ 9 ]
"""
OPENING = """\
==77== NVPROF is profiling process 77, command: ./app 1
==77== Profiling application: ./app 1
==77== Profiling result:
"""
SUMMARY = f"""{OPENING}\
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,ms,,us,us,ms,
"GPU activities",75.000000,3.000000,4,750.000000,500.000000,1.250000,"blur(float*, int)"
"GPU activities",25.000000,1.000000,2,500.000000,400.000000,0.600000,"[CUDA memcpy HtoD]"
"API calls",100.000000,0.012500,5,2.500000,1.000000,0.004000,"cudaLaunchKernel"
"""
TRACE = f"""{OPENING}\
"Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z",\
"Registers Per Thread","Static SMem","Dynamic SMem","Size","Throughput","Device","Context",\
"Stream","Name"
ms,us,,,,,,,,KB,B,MB,GB/s,,,,
100.000000,500.000000,,,,,,,,,,2.500000,4.882812,"Made-up GPU (0)","1","7","[CUDA memcpy HtoD]"
101.000000,1000.000000,8,1,1,64,2,1,20,1.500000,0,,,"Made-up GPU (0)","1","7","blur(int, int) [9]"
101.500000,1500.000000,8,1,1,64,2,1,20,1.500000,0,,,"Made-up GPU (0)","1","8","blur(int, int) [11]"
"""
METRICS = f"""{OPENING}\
==77== Metric result:
"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"
"Made-up GPU (0)","blur(float*, int)",4,"achieved_occupancy","Occupancy",0.250000,0.750000,0.500000
"Made-up GPU (0)","blur(float*, int)",4,"gld_efficiency","Loads",10.000000%,15.000000%,12.500000%
"Made-up GPU (0)","blur(float*, int)",4,"gld_throughput","Rate",1.000000KB/s,3.000000MB/s,1.500000MB/s
"Made-up GPU (0)","blur(float*, int)",4,"dram_utilization","DRAM","Low (1)","High (8)","Mid (4)"
"""  # noqa: E501
BY_LAUNCH = f"""{OPENING}\
"Device","Context","Stream","Kernel","Correlation_ID","gld_throughput","ipc"
,,,,,KB/s,
"GPU (0)","1","7","k",5,1.000000,0.500000
"GPU (0)","1","7","k",6,3.000000,1.500000
"""


def codes_of_gaps(report):
    return {each["code"] for each in report["not_measured"]}


def test_a_log_gives_its_totals_and_nothing_that_it_lacks(analyzer):
    report = analyzer.report(analyzer.file(LOG))
    blur = report.kernel("blur")
    assert (blur["launches"], blur["total_ns"], blur["median_ns"]) == (2, 4_000_500, 2_000_250)
    assert (blur["registers_per_thread"], blur["theoretical_occupancy"]) == (12, 0.667)
    assert (blur["shapes"][0]["grid"], blur["shapes"][0]["block"]) == ([64, 2, 1], None)
    for key in ("static_shared_bytes", "blocks_per_sm", "global_load_efficiency", "verdict"):
        assert blur[key] is None
    assert report.totals("copies", "bytes") == {"HtoD": 4096, "DtoH": 1024}
    assert report["memsets"] == {"count": 1, "total_ns": 1500, "bytes": None}
    assert [report["time"][key] for key in ("wall_ns", "idle_ns", "busy_share")] == [None] * 3
    assert (report["idle_gaps"], codes_of_gaps(report)) == ([], {"not-in-file"})
    assert "laid end to end" in analyzer.output("report", "--summary", "input")


def test_version_1_key_values_are_read_by_their_own_names(analyzer):
    report = analyzer.report(analyzer.file(KEY_VALUES))
    scan = report.kernel("scan")
    assert (scan["total_ns"], scan["registers_per_thread"]) == (10_500, 9)
    assert scan["shapes"][0]["grid"] == [8, 4, 1]
    assert report["copies"] == [{"kind": "unknown", "count": 1, "total_ns": 4250, "bytes": None}]


def test_a_log_keeps_its_rows_through_both_forms(analyzer):
    as_key_values = analyzer.export(analyzer.file(LOG), "legacy-log", "--columns", "own")
    assert "method=[ memcpyHtoD ] gputime=[ 1250.500 ] cputime=[ 1300.000 ] memt" in as_key_values
    assert analyzer.export(analyzer.file(as_key_values), "legacy-csv", "--columns", "own") == LOG


@pytest.mark.parametrize(
    ("columns", "rows", "idle", "notice"),
    [
        ("gpustarttimestamp,gpuendtimestamp", ["1000,13e8", "2000,23e8"], 0x1000 - 1000, None),
        ("gpustarttimestamp,gpuendtimestamp", ["1000,13e8", "0,0"], None, "laid-end-to-end"),
        ("gpustarttimestamp,gpuendtimestamp", ["1000,13e8", "2000,9000"], None, "laid-end-to-end"),
        ("timestamp", ["5.000", "900.000"], None, "placed-by-call"),
    ],
)
def test_only_true_starts_give_idle_time(analyzer, columns, rows, idle, notice):
    text = f"{columns},method,gputime,cputime\n" + "".join(f"{row},k,1.000,2\n" for row in rows)
    report = analyzer.report(analyzer.file(text))
    assert (report["time"]["idle_ns"], report["time"]["busy_ns"]) == (idle, 2000)
    assert report.notices()[1:] == ([notice] if notice else [])


def counted(analyzer, name="input", **counters):
    header = ",".join(["method,gputime,cputime", *counters])
    row = ",".join(["k,100.000,5.000", *map(str, counters.values())])
    return analyzer.file(f"{LOG_HEAD}{header}\n{row}\n", name)


@pytest.mark.parametrize(
    ("counters", "expected"),
    [
        ({"gld_incoherent": 7000, "gld_coherent": 1000}, ("uncoalesced-global", "warning", 8)),
        ({"gst_incoherent": 900, "gst_coherent": 0}, ("uncoalesced-global", "warning", None)),
        ({"gld_incoherent": 10**9}, ("uncoalesced-global", "note", None)),
        ({"gld_incoherent": 10**6, "gld_coherent": 4 * 10**6}, None),
        ({"warp_serialize": 3000, "instructions": 1000}, ("bank-conflict", "warning", 4)),
        ({"warp_serialize": 10**6, "instructions": 10**9}, None),
        ({"divergent_branch": 500, "branch": 1000}, ("divergent-branch", "warning", None)),
        ({"divergent_branch": 100, "branch": 1000}, ("divergent-branch", "note", None)),
        ({"divergent_branch": 10**4, "branch": 10**8}, None),
        ({"divergent_branch": 1, "branch": 2}, None),
    ],
)
def test_old_counters_are_judged_by_their_ratios(analyzer, counters, expected):
    report = analyzer.report(counted(analyzer, **counters))
    found = [(each["rule"], each["severity"], each["ratio"]) for each in report["findings"]]
    assert found == ([expected] if expected else [])
    assert all((f["scope"], f["line"]) == ("kernel", None) for f in report["findings"])
    assert (report.kernel("k")["branches"], report.kernel("k")["instructions"]) == (None, None)


def test_check_fails_on_a_gained_fault_but_not_on_a_gained_counter(analyzer):
    good = counted(analyzer, "good", gld_incoherent=0, gld_coherent=1000)
    bad = counted(analyzer, "bad", gld_incoherent=7000, gld_coherent=1000)
    assert analyzer.run("check", good, bad).status == 1
    assert analyzer.run("check", bad, good).status == 0
    assert analyzer.run("check", counted(analyzer, "plain"), bad).status == 0


def test_a_summary_has_totals_and_no_single_launch(analyzer):
    report = analyzer.report(analyzer.file(SUMMARY))
    blur = report.kernel("blur")
    times = [blur[key] for key in ("total_ns", "min_ns", "max_ns", "median_ns")]
    assert (blur["launches"], times) == (4, [3_000_000, 500_000, 1_250_000, None])
    assert gpu_totals(report) == (6, 4_000_000)
    assert report["api_calls"] == [
        {"name": "cudaLaunchKernel", "count": 5, "total_ns": 12_500, "failed": None}
    ]
    assert "only totals" in analyzer.refusal("export", "input", "--format", "legacy-csv")
    assert csv_rows(analyzer.export("input", "csv"))[0]["launches"] == "4"


def test_summaries_are_compared_by_their_means(analyzer):
    before = analyzer.file(SUMMARY, "before")
    after = analyzer.file(SUMMARY.replace("3.000000,4", "6.000000,4"), "after")
    assert analyzer.run("check", before, before).status == 0
    assert analyzer.run("check", before, after).status == 1
    time = json.loads(analyzer.output("diff", "--json", before, after))["kernels"][0]["time"]
    assert (time["basis"], time["before"], time["after"]) == ("mean", 750_000, 1_500_000)


def test_an_old_summary_lists_its_calls_under_a_heading(analyzer):
    table = (
        '"Time(%)","Time","Calls","Avg","Min","Max","Name"\n%,us,,us,us,us,\n100,8,2,4,3,5,"{}"\n'
    )
    text = OPENING + table.format("k") + "\n==77== API calls:\n" + table.format("cudaFree")
    text += '==77== NVTX result:\n==77==   Range "step"\n' + table.format("k")
    report = analyzer.report(analyzer.file(text))
    assert (report.launches(), report.totals("api_calls")) == ({"k": 2}, {"cudaFree": 2})
    assert "not-read" in report.notices()


def test_a_gpu_trace_keeps_its_overlap_and_its_units(analyzer):
    report = analyzer.report(analyzer.file(TRACE))
    blur = report.kernel("blur")
    assert (blur["launches"], blur["total_ns"], blur["static_shared_bytes"]) == (2, 2_500_000, 1536)
    assert report.totals("copies", "bytes") == {"HtoD": 2.5 * 2**20}
    assert (report["time"]["busy_ns"], report["time"]["idle_ns"]) == (2_500_000, 500_000)
    assert (blur["mangled_name"], report["time"]["before_first_work_ns"]) == (None, None)


def test_metrics_come_with_their_units_and_join_a_summary(analyzer):
    alone = analyzer.report(analyzer.file(METRICS))
    assert (alone.kernel("blur")["total_ns"], alone["time"]["copy_ns"]) == (None, None)
    for report in alone, analyzer.report(analyzer.file(SUMMARY + METRICS)):
        blur = report.kernel("blur")
        assert (blur["launches"], blur["achieved_occupancy"], report["findings"]) == (4, 0.5, [])
        assert blur["metrics"] == {
            "achieved_occupancy": 0.5,
            "gld_efficiency": 12.5,
            "gld_throughput": 1.5 * 2**20,
            "dram_utilization": 4,
        }


def test_metrics_by_launch_give_their_mean(analyzer):
    text = OPENING + '"Device","Context","Stream","Kernel","gld_throughput","IPC"\n,,,,KB/s,\n'
    text += '"GPU (0)","1","7","k",1.000000,0.500000\n"GPU (0)","1","7","k",3.000000,<OVERFLOW>\n'
    kernel = analyzer.report(analyzer.file(text)).kernel("k")
    assert (kernel["launches"], kernel["metrics"]) == (2, {"gld_throughput": 2048, "ipc": 0.5})


def test_an_api_trace_can_follow_its_gpu_trace(analyzer):
    calls = '"Start","Duration","Name"\ns,s,\n0.090000,0.000012,"cudaLaunch (blur(int, int) [9])"\n'
    report = analyzer.report(analyzer.file(TRACE + OPENING + calls))
    assert report.totals("api_calls", "total_ns") == {"cudaLaunch": 12_000}
    assert (report.launches(), report["time"]["idle_ns"]) == ({"blur": 2}, 500_000)
    assert "coarse-times" in report.notices()


def test_gaps_between_tiny_kernels_are_not_blamed_without_the_calls(analyzer):
    rows = "".join(f"{n * 20_000 + 1:x},k,2.000,3.000\n" for n in range(1000))
    report = analyzer.report(analyzer.file("gpustarttimestamp,method,gputime,cputime\n" + rows))
    assert (report["time"]["idle_ns"], report["findings"]) == (999 * 18_000, [])


def test_nvprofs_text_form_is_written_to_its_widths(analyzer):
    def last_lines(text, form, count):
        return analyzer.export(analyzer.file(text), form, "--text").splitlines()[-count:]

    assert last_lines(SUMMARY, "nvprof-summary", 4) == [
        "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name",
        " GPU activities:   75.00%  3.0000ms         4  750.00us  500.00us  1.2500ms  blur(float*, int)",  # noqa: E501
        "                   25.00%  1.0000ms         2  500.00us  400.00us  600.00us  [CUDA memcpy HtoD]",  # noqa: E501
        "      API calls:  100.00%  12.500us         5  2.5000us  1.0000us  4.0000us  cudaLaunchKernel",  # noqa: E501
    ]
    copy, launch, *_ = (" ".join(row.split()) for row in last_lines(TRACE, "nvprof-trace", 5))
    assert copy.startswith(
        "100.00ms 500.00us - - - - - 2.5000MB 4.8828GB/s - - Made-up GPU (0) 1 7"
    )
    assert launch.startswith("101.00ms 1.0000ms (8 1 1) (64 2 1) 20 1.5000KB 0B - - - - Made-up")
    _, kernel, _, share, rate, level = last_lines(METRICS, "nvprof-metrics", 6)
    assert kernel == "    Kernel: blur(float*, int)"
    assert [share[-12:], rate[-12:], level[-12:]] == [
        "      12.50%",
        "  1.5000MB/s",
        "     Mid (4)",
    ]
    assert "text form" in analyzer.refusal(
        "report", analyzer.file("\n".join(last_lines(TRACE, "nvprof-trace", 9)))
    )


def resaved(text, change=lambda cell: cell, **dialect):
    """Each line split and written again, padded to one width, as a spreadsheet does."""
    rows = list(csv.reader(text.splitlines()))
    out = io.StringIO()
    for row in rows:
        cells = [*row, *[""] * (max(map(len, rows)) - len(row))]
        is_remark = row[0].startswith(("#", "="))
        csv.writer(out, **dialect).writerow(cells if is_remark else map(change, cells))
    return out.getvalue()


def in_german(cell):
    number = re.fullmatch(r"(\d+)\.(\d*?)0*(%|[A-Z]+/s)?", cell)
    return f"{number[1]},{number[2]}".rstrip(",") + (number[3] or "") if number else cell


def with_other_case(text):
    is_header = re.compile(r'#|method,|"(Type|Start|Device)"').match
    return "".join(row.upper() if is_header(row) else row for row in text.splitlines(True))


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "blank rows": lambda text: text.replace("\n", "\n\n ,,\n"),
    "title": lambda text: 'My "run, of 3 May\nresult = [ 1.5 ], ok\n' + text,
    "a program's table": lambda text: "kernel,device,stream,n\na,0,1,2\n" + text,
    "a program's times": lambda text: "name,calls,time\ninit,1,0.5\n" + text,
    "no last line end": lambda text: text.rstrip("\n"),
    "case": with_other_case,
    "spaces": lambda text: resaved(text, lambda cell: f" {cell}\u00a0 "),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "thousands": lambda text: resaved(text, lambda cell: re.sub(r"^(\d)(\d{3}\.)", r"\1,\2", cell)),
    "thousands apart": lambda text: re.sub(r",(\d)(\d{3}\.)", r",\1 \2", text),
    "headers in words": lambda text: text.replace("regperthread", "Reg per thread"),
    "quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "tabs": lambda text: resaved(text, delimiter="\t"),
    "semicolons": lambda text: resaved(text, in_german, delimiter=";"),
    "quoted decimal commas": lambda text: resaved(text, in_german),
}


@pytest.mark.parametrize("text", [LOG, KEY_VALUES, SUMMARY, TRACE, METRICS], ids=range(5))
def test_a_file_reads_the_same_however_it_was_saved(analyzer, text):
    def read(content):
        report = analyzer.report(analyzer.file(content))
        for gpu in report["gpus"]:
            del gpu["name"], gpu["label"]  # a change of case changes them
        report["notices"] = [each for each in report["notices"] if each["code"] != "no-line-end"]
        return report

    clean = read(text)
    for name, save in SAVED.items():
        assert read(save(text)) == clean, name


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LOG.replace("2000.125", "fast"), "line 8: gputime is 'fast', which is not a number"),
        (LOG.replace("2000.125", "-2.000"), "line 8: gputime is '-2.000', which is below zero"),
        (LOG.replace("2000.125", "1e30"), "line 8: gputime is '1e30', which is out of range"),
        (LOG.replace("2000.125", "nan"), "line 8: gputime is 'nan'"),
        (LOG.replace("2000.125", ""), "line 8: there is no value for gputime"),
        (LOG.replace("2000.125", '"2,000"'), "line 8: gputime is '2,000', which is ambiguous"),
        (LOG.replace("1250.500,1300.000,,,,,,,4096", "1250,500,1300,000"), "line 7: gridsizeX"),
        (LOG.replace("4096", "4096,1"), "line 7: the row has 11 cells, and the header only 10"),
        (LOG.replace("0.667,7000", "66.7,7000"), "line 8: occupancy"),
        (LOG.replace("_Z4", '"_Z4'), "line 8: a quote is not closed"),
        (LOG + "Total,5255.500,1345.000\n", "line 12: method is 'Total'"),
        (LOG.replace("gridsizeY", "GPUtime"), "line 6: a column is 'gputime', which the header"),
        (LOG.replace("gputime", "time"), "line 6: the line of columns should be here"),
        (LOG.replace("2.0", "3.0", 1), "line 1: the log's version is '3.0'"),
        (LOG.replace("memcpyHtoD", "**memcpyHtoD**"), "line 7: method is '**memcpyHtoD**'"),
        (TRACE.replace("[CUDA memcpy HtoD]", "upload"), "line 6: name is 'upload'"),
        (SUMMARY.replace("HtoD]", "HtoD]**"), "line 7: name is '[CUDA memcpy HtoD]**'"),
        (LOG + LOG, "line 12: a second log"),
        (LOG_HEAD, "holds no data"),
        (KEY_VALUES.replace("10.500 ]", "10.500"), "line 5"),
        (SUMMARY.replace(",%,ms,,us,us,ms,\n", ""), "line 5: time is '3.000000', with no unit"),
        (SUMMARY.replace(",ms,,", ",min,,"), "line 6: time's unit is 'min'"),
        (SUMMARY.replace(",4,", ",4.5,"), "line 6: calls is '4.5', which is not a whole number"),
        (TRACE + TRACE.replace("77", "78"), "line 12: a second trace"),
        (OPENING + "No kernels were profiled.\n", "holds no data"),
        (OPENING + " Type  Time(%)      Time     Calls  Name\n", "line 4: this is nvprof's text"),
        ("name,age\nAda,36\n", "is not a gprof-cuda trace"),
        (LOG.replace("blur", "b" * 2**20, 1), "line 8: it is over 1 MiB"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_is_unclear_is_refused_with_its_line_and_cause(analyzer, text, words):
    assert words in analyzer.refusal("report", analyzer.file(text))


def test_a_column_of_remarks_and_an_unknown_name_of_a_copy_change_no_total(analyzer):
    text = "note,method,gputime,cputime,occupancy\nok,memcpy2DHtoD,1.5,2\n,memcpy_rows,2.5,2,1.0\n"
    report = analyzer.report(analyzer.file(text))
    assert (report.totals("copies"), report.launches()) == ({"HtoD": 1}, {"memcpy_rows": 1})
    assert "not-read" in report.notices()


def test_a_file_over_the_limit_is_refused(analyzer):
    with analyzer.file(LOG).open("r+b") as sparse:
        sparse.truncate(2**30 + 1)
    assert "over 1 GiB" in analyzer.refusal("report", "input")


def test_a_last_row_that_is_cut_short_is_a_stated_loss(analyzer):
    report = analyzer.report(analyzer.file(LOG[: LOG.index("00,25.000")]))
    assert (report["complete"], gpu_totals(report)[0]) == (False, 4)
    assert "line 11" in report["losses"][0]


def test_an_export_never_replaces_the_file_that_it_reads(analyzer):
    path = analyzer.file(LOG)
    (analyzer.folder / "link").symlink_to(path)
    assert "being read" in analyzer.refusal("export", path, "--format", "csv", "-o", "link")
    assert path.read_text() == LOG


def test_made_up_starts_are_never_exported(analyzer):
    path = analyzer.file(LOG)
    assert {row["start_ns"] for row in csv_rows(analyzer.export(path, "csv"))} == {""}
    rows = log_rows(analyzer.export(path, "legacy-csv", "--columns", "nvvp,cta_launched"))
    assert not any(row["gpustarttimestamp"] or row["cta_launched"] for row in rows)


def with_line(text, after, line):
    lines = text.splitlines(True)
    return "".join([*lines[:after], line + "\n", *lines[after:]])


def first_lines(text, count):
    return "".join(text.splitlines(True)[:count])


def figures(analyzer, text):
    report = analyzer.report(analyzer.file(text))
    return [report[key] for key in ("complete", "kernels", "copies", "api_calls", "findings")]


@pytest.mark.parametrize(
    ("text", "lines", "cut", "cause"),
    [
        (METRICS, 7, 2, "avg is '12.500000', which lacks the unit of max"),
        (METRICS, 8, 3, "avg is '1.500000MB', which lacks the unit of max"),
        (METRICS.replace("%", ""), 7, 4, "avg is '12.500', which has fewer decimals"),
        (METRICS.replace(".000000%", "").replace(".500000%", ""), 7, 2, "not between min and max"),
        (BY_LAUNCH, 7, 7, "ipc is '1.', which has no decimals"),
        (BY_LAUNCH, 7, 8, "ipc is '1', which has fewer decimals"),
        (BY_LAUNCH, 7, 10, "there is no value for ipc"),
        (SUMMARY, 7, 5, "a quote is not closed"),
        (LOG, 9, 6, "there is no value for gld_coherent"),
        (LOG, 8, 12, "occupancy is '0.66', which has fewer decimals"),
    ],
    ids=range(10),
)
def test_a_row_that_shows_its_cut_is_left_out(analyzer, text, lines, cut, cause):
    cut_text = first_lines(text, lines)[:-cut]
    assert figures(analyzer, cut_text)[1:] == figures(analyzer, first_lines(text, lines - 1))[1:]
    report = analyzer.report(analyzer.file(cut_text))
    assert not report["complete"]
    assert f"line {lines}: " in report["losses"][0] and cause in report["losses"][0]


@pytest.mark.parametrize(
    "text", [LOG, KEY_VALUES, SUMMARY, TRACE, METRICS, BY_LAUNCH], ids=range(6)
)
def test_a_whole_row_needs_no_line_end(analyzer, text):
    for lines in range(7 if text is LOG else 6, text.count("\n") + 1):
        whole = first_lines(text, lines)
        assert figures(analyzer, whole[:-1])[:4] == figures(analyzer, whole)[:4], lines


def test_a_last_value_that_may_be_cut_is_named_and_causes_no_warning(analyzer):
    def read(rows):
        header = "method,gputime,cputime,gld_incoherent,gld_coherent\n"
        report = analyzer.report(analyzer.file(header + rows))
        doubts = [each["message"] for each in report["notices"] if each["code"] == "no-line-end"]
        return [each["severity"] for each in report["findings"]], "".join(doubts)

    assert read("k,1.000,2.000,7000,10\n") == (["warning"], "")
    severities, doubt = read("k,1.000,2.000,7000,10")
    assert severities == ["note"] and "line 2" in doubt
    assert read("k,1.000,2.000,7000,10\nk,1.000,2.000,7000,10")[0] == ["warning"]
    assert "no-line-end" not in analyzer.report(analyzer.file(BY_LAUNCH[:-1])).notices()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SUMMARY + SUMMARY.replace("77", "78"), "line 12: a second summary"),
        (SUMMARY + SUMMARY, "line 12: a second summary"),
        (METRICS + METRICS, "line 14: a second table of metrics"),
        (METRICS + BY_LAUNCH, "line 13: a second table of metrics"),
        (TRACE + SUMMARY.replace("77", "78"), "line 12: this summary is of another process"),
        (SUMMARY + METRICS.replace("77", "78"), "line 13: this table of metrics is of another"),
        (SUMMARY + SUMMARY.removeprefix(OPENING), "line 11: this row is of a second table"),
        (TRACE + TRACE.removeprefix(OPENING), "line 11: this row is of a second table"),
        (BY_LAUNCH + BY_LAUNCH.removeprefix(OPENING), "line 10: this row is of a second table"),
        (BY_LAUNCH.replace(",,,,,KB/s,\n", ""), "line 5: gld_throughput is '1.000000', with no"),
        (with_line(BY_LAUNCH, 6, ",,,,,MB/s,"), "line 7: this is a second row of units"),
        (with_line(BY_LAUNCH, 6, "a,b,c,d"), "line 7: stream is 'c'"),
    ],
    ids=range(12),
)
def test_tables_that_cannot_be_one_runs_are_refused(analyzer, text, words):
    assert words in analyzer.refusal("report", analyzer.file(text))


@pytest.mark.parametrize("text", [SUMMARY, TRACE, METRICS, BY_LAUNCH], ids=range(4))
def test_a_programs_words_and_a_repeated_header_change_no_figure(analyzer, text):
    clean = figures(analyzer, text)
    header = next(line for line in text.splitlines() if line.startswith('"'))
    for after in range(text.count("\n") + 1):
        for line in ("PASSED", "Done, exiting", "======== Timing summary:"):
            assert figures(analyzer, with_line(text, after, line)) == clean, (after, line)
        if after > text.splitlines().index(header):
            assert figures(analyzer, with_line(text, after, header)) == clean, after


def test_what_is_passed_over_is_named(analyzer):
    for text in with_line(BY_LAUNCH, 5, "PASSED"), with_line(LOG, 7, "PASSED"):
        assert "skipped-lines" in analyzer.report(analyzer.file(text)).notices()
    report = analyzer.report(analyzer.file(SUMMARY.removeprefix(OPENING) + TRACE))
    assert (report["api_calls"], "not-read" in report.notices()) == ([], True)


def test_each_gpu_may_have_a_summary_of_its_own(analyzer):
    table = SUMMARY.removeprefix(OPENING)
    text = OPENING + "".join(f'==77== Device "GPU ({n})"\n{table}' for n in range(2))
    assert analyzer.report(analyzer.file(text)).launches() == {"blur": 8}


def test_a_logs_metrics_have_the_extremes_of_its_launches(analyzer):
    path = analyzer.file("method,gputime,cputime,branch\nk,1.0,2.0,276\nk,1.0,2.0,0\nj,1.0,2.0,5\n")
    rows = nvprof_rows(analyzer.export(path, "nvprof-metrics"))
    found = {row["Kernel"]: (row["Min"], row["Max"], row["Avg"]) for row in rows}
    assert found == {"k": ("0", "276", "138"), "j": ("5", "5", "5")}


def test_the_report_gives_metrics_their_units(analyzer):
    text = " ".join(analyzer.output("report", analyzer.file(METRICS)).split())
    for words in ("gld_efficiency 12.5%", "gld_throughput 1.50 MiB/s", "dram_utilization 4 of 10"):
        assert words in text


def test_the_case_of_a_metrics_name_makes_no_difference(analyzer):
    upper = re.sub(r'"\w+_\w+"', lambda name: name[0].upper(), METRICS)
    assert figures(analyzer, upper) == figures(analyzer, METRICS)


def test_a_log_with_counters_is_told_which_it_lacks(analyzer):
    text = " ".join(analyzer.output("report", counted(analyzer, branch=5)).split())
    assert "some hardware counters" in text
    assert "does not hold achieved occupancy, DRAM bytes or the whole GPU's instructions" in text


def test_the_time_of_an_unknown_call_is_not_exported(analyzer):
    options = ("--format", "legacy-csv", "--columns", "timestamp")
    first = analyzer.run("export", analyzer.file(TRACE), *options)
    assert [row["timestamp"] for row in log_rows(first.stdout)] == [""] * 3
    assert "with no timestamp" in first.stderr
    assert analyzer.output("export", analyzer.file(first.stdout), *options) == first.stdout
