"""A launch-bound training loop: a small transformer block, many tiny kernels.

Prints a checksum of its results. With --paced it waits for a benchmark's word on that socket before
it touches CUDA, runs --steps steps for each word, and answers with their median time.
"""

import argparse
import hashlib
import socket
import statistics
import time

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        q, k, v = self.qkv(self.norm1(x)).chunk(3, dim=-1)
        x = x + torch.softmax(q @ k.transpose(1, 2) / 8, dim=-1) @ v
        return x + self.mlp(self.norm2(x))


def captured(step):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--style", choices=["eager", "compile", "graph"], default="eager")
    parser.add_argument("--paced", metavar="SOCKET")
    parser.add_argument("--torch-profiler", action="store_true", help="with stacks")
    parser.add_argument("--mean", action="store_true", help="answer with that, not the median")
    arguments = parser.parse_args()
    if arguments.paced:
        benchmark = socket.socket(socket.AF_UNIX)
        benchmark.connect(arguments.paced)
        benchmark.recv(1)

    torch.manual_seed(0)
    model = nn.Sequential(*(Block(64) for _ in range(arguments.layers))).cuda()
    momenta = [torch.zeros_like(weights) for weights in model.parameters()]
    x, target = torch.randn(8, 32, 64).cuda(), torch.randn(8, 32, 64).cuda()
    forward = torch.compile(model) if arguments.style == "compile" else model

    def step():
        model.zero_grad()
        with torch.cuda.nvtx.range("forward"):
            loss = nn.functional.mse_loss(forward(x), target)
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        # By hand, because torch.optim takes seconds to import.
        with torch.cuda.nvtx.range("optimizer"), torch.no_grad():
            for weights, momentum in zip(model.parameters(), momenta, strict=True):
                weights.add_(momentum.mul_(0.9).add_(weights.grad), alpha=-0.01)

    run = captured(step) if arguments.style == "graph" else step

    def timed_step():
        start = time.perf_counter()
        with torch.cuda.nvtx.range("step"):
            run()
            torch.cuda.synchronize()
        return time.perf_counter() - start

    if arguments.torch_profiler:
        profiler = torch.profiler.profile(with_stack=True)
        profiler.start()
    average = statistics.mean if arguments.mean else statistics.median
    while True:
        seconds = average(timed_step() for _ in range(arguments.steps))
        if not arguments.paced:
            break
        benchmark.send(f"{seconds}\n".encode())
        if not benchmark.recv(1):
            break
    if arguments.torch_profiler:
        profiler.stop()
        events = profiler.profiler.kineto_results.events()
        assert any(each.device_type() == torch.autograd.DeviceType.CUDA for each in events)

    weights = b"".join(p.detach().cpu().numpy().tobytes() for p in model.parameters())
    print(hashlib.sha256(weights).hexdigest())


if __name__ == "__main__":
    main()
