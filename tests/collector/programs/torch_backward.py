"""A real PyTorch on the CPU, in which each node of the backward pass launches a kernel.

Prints each grid's node, and the stack that anomaly detection kept of its forward operator.
"""

import json
import re
import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from driver import launch  # isort: skip

nodes = {}


class Double(torch.autograd.Function):
    @staticmethod
    def forward(_, x):
        return 2 * x

    @staticmethod
    def backward(_, gradient):
        launch(1000)
        return 2 * gradient


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(2, 2)

    def forward(self, x):
        x = self.first(x)
        x = x[:, 1:3]
        mask = (x > 0).float()
        x = Double.apply(x * mask)
        x = checkpoint(self.second, x, use_reentrant=False)
        x = x.clone()
        x[0] += 1
        return x.sum()


def watch(node, seen):
    if node is None or node in seen:
        return
    seen.add(node)
    grid = len(nodes) + 1
    places = re.findall(r'File "(.*)", line (\d+)', "".join(node.metadata.get("traceback_", [])))
    nodes[grid] = [node.name(), [[file, int(line)] for file, line in places]]
    node.register_prehook(lambda _: launch(grid) or None)
    for following, _ in node.next_functions:
        watch(following, seen)


net = Net()
for _ in range(2):
    with torch.autograd.set_detect_anomaly(True):
        loss = net(torch.ones(3, 4))
    watch(loss.grad_fn, set())
    loss.backward()  # at: backward
json.dump(nodes, sys.stdout)
