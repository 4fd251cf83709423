"""Kernels compiled by NVRTC, and modules whose source is missing, changed or not recorded."""

import subprocess
import tempfile
from pathlib import Path

import cupy

COUNT = 1 << 20
CODE = """extern "C" __global__ void {name}(const int* in, int* out) {{
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] += in[i * {stride}];
}}
"""

source = cupy.arange(8 * COUNT, dtype=cupy.int32)
total = cupy.zeros(COUNT, dtype=cupy.int32)


def run(kernel):
    for _ in range(3):
        kernel((COUNT // 256,), (256,), (source, total))


def run_from_file(name, spoil):
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))  # two runs may go on side by side
    file, cubin = folder / f"{name}.cu", str(folder / f"{name}.cubin")
    file.write_text(CODE.format(name=name, stride=8))
    subprocess.run(["nvcc", "--cubin", "-arch=native", "-lineinfo", "-o", cubin, file], check=True)
    spoil(file)
    run(cupy.RawModule(path=cubin).get_function(name))


run(cupy.RawKernel(CODE.format(name="no_lines", stride=8), "no_lines"))
run(cupy.RawKernel(CODE.format(name="lines", stride=8), "lines", ("-lineinfo",)))
for stride in (1, 8):
    run(cupy.RawKernel(CODE.format(name="twin", stride=stride), "twin"))
run_from_file("gone", Path.unlink)
run_from_file("changed", lambda file: file.write_text("// edited\n" + file.read_text()))
print(int(total.sum()), float(cupy.sort(cupy.sin(source))[1000]))
