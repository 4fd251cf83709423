"""Runs gprof-analyze on files, and reads its exports with Python's own parsers."""

import csv
import io
import json
import subprocess
from decimal import Decimal

from profiling import Ending, Report

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
BYTES = {"B": 1, "KB": 2**10, "MB": 2**20, "GB": 2**30}


class Analyzer:
    def __init__(self, profiler):
        self.program = profiler.bin / "gprof-analyze"
        self.folder = profiler.folder

    def run(self, *arguments):
        done = subprocess.run([self.program, *arguments], capture_output=True, cwd=self.folder)
        return Ending(done.returncode, done.stdout.decode(), done.stderr.decode())

    def output(self, *arguments):
        ending = self.run(*arguments)
        assert ending.status == 0, ending.stderr
        return ending.stdout

    def refusal(self, *arguments):
        ending = self.run(*arguments)
        assert (ending.status, ending.stdout, ending.stderr.count("\n")) == (2, "", 1)
        return ending.stderr

    def report(self, path):
        return Report(json.loads(self.output("report", "--json", path)))

    def export(self, path, form, *options):
        return self.output("export", path, "--format", form, *options)

    def file(self, content, name="input"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def log_rows(text):
    """Of an old profiler log as CSV."""
    return csv_rows("\n".join(row for row in text.splitlines() if not row.startswith(("#", "NV_"))))


def nvprof_rows(text):
    """Of the first table, which old parsers look for under the last line of its heading."""
    lines = text.splitlines()
    header = next(n for n, line in enumerate(lines) if line.startswith('"'))
    assert lines[header - 1].endswith((" Profiling result:", " Metric result:"))
    end = next((n for n in range(header, len(lines)) if lines[n][:1] in ("", "=")), len(lines))
    return csv_rows("\n".join(lines[header:end]))


def nvprof_sum(units, rows, column):
    """In nanoseconds or bytes."""
    factor = (NANOSECONDS | BYTES)[units[column]]
    return sum(round(Decimal(row[column]) * factor) for row in rows)


def log_sum(rows, column="gputime"):
    return sum(round(Decimal(row[column]) * 1000) for row in rows)


def gpu_totals(report):
    """The count and the time of all kernels, copies and memsets."""
    transfers = [*report["copies"], report["memsets"]]
    count = sum(each["launches"] for each in report["kernels"])
    count += sum(each["count"] or 0 for each in transfers)
    return count, sum(each["total_ns"] or 0 for each in [*report["kernels"], *transfers])
