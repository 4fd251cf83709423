"""Replays a graph of two square matrix products in bfloat16, for four seconds."""

import time

import torch

# Zeros draw little power, so the clock moves little.
squares = [torch.zeros(side, side, dtype=torch.bfloat16, device="cuda") for side in (2048, 4096)]
graph = torch.cuda.CUDAGraph()
for square in squares:
    square @ square
with torch.cuda.graph(graph):
    products = [square @ square for square in squares]
end = time.monotonic() + 4
while time.monotonic() < end:
    graph.replay()
    torch.cuda.synchronize()
print(torch.cuda.get_device_properties(0).multi_processor_count)
