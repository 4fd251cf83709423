"""A small model whose lines are known. A comment `at: NAME` marks the line of that node or call.

The argument is eager, graph, compile, oom, or the file for torch.profiler's trace of an eager run.
"""

import contextlib
import sys

import torch
from torch import nn

STYLE = sys.argv[1]


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x * x

    @staticmethod
    def backward(context, gradient):
        return 3 * context.saved_tensors[0].square() * gradient


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.head = nn.Conv2d(4, 8, 3), nn.LayerNorm(30), nn.Linear(16, 16)

    def forward(self, x):
        x = self.conv(x)  # at: ConvolutionBackward0
        x = self.norm(x)  # at: NativeLayerNormBackward0
        x = x[..., 4:20]  # at: SliceBackward0
        mask = torch.ones_like(x).tril()
        x = x * mask  # at: MulBackward0
        x = Cube.apply(x)  # at: CubeBackward
        return self.head(x.reshape(-1, 16))  # at: AddmmBackward0


def step():
    loss = net(inputs).mean()  # at: MeanBackward0
    loss.backward()  # at: AccumulateGrad
    return loss.detach()


def run_eagerly():
    for _ in range(3):
        step().item()  # at: item


def run_out_of_memory():
    kept = []
    with contextlib.suppress(torch.OutOfMemoryError):
        for size in (1 << 20, 2 << 20, 1 << 40):
            kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))  # at: oom


torch.manual_seed(0)
net, inputs = Net().cuda(), torch.randn(2, 4, 32, 32).cuda()
if STYLE == "compile":
    net = torch.compile(nn.GELU())
    inputs.requires_grad_()
if STYLE.endswith(".json"):
    with torch.profiler.profile(with_stack=True) as profiler:
        run_eagerly()
    profiler.export_chrome_trace(STYLE)
else:
    with torch.cuda.stream(torch.cuda.Stream()):
        run_eagerly()
if STYLE == "graph":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    graph.replay()
if STYLE == "oom":
    run_out_of_memory()
print(net(inputs).sum().item())
