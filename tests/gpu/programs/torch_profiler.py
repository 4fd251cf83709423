"""A program that profiles itself: before it first uses CUDA, or later."""

import sys

import torch

if sys.argv[1] == "later":
    torch.ones(1, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
    values = torch.ones(1000, device="cuda")
    for _ in range(10):
        values += 1
print(values.sum().item())
