#!/usr/bin/env python3
"""Trains a tiny language model with PyTorch, slowly and then well.

Usage: training_step.py [slow|fixed]
"""

import sys
import time

import torch
import torch.nn.functional as F
from torch import Tensor, nn

STEPS, ROWS, LENGTH, WIDTH, WORDS = 24, 16, 512, 1024, 4001
PADDED_WORDS = 4032  # the next multiple of 64


class Layers(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, WIDTH)
        self.up = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.act = nn.PReLU(2 * WIDTH)  # wants its channels in dimension 1
        self.down = nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.head = nn.Linear(WIDTH, words, bias=False)


class Slow(Layers):
    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embed(tokens)
        x = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)  # fault: unfused-kernels
        with torch.autocast("cuda", enabled=False):
            x = self.up(x)  # fault: no-tensor-cores
        x = self.act(x.mT.contiguous()).mT.contiguous()  # fault: copy-kernel
        x = self.down(x)
        return self.head(x)  # fault: unaligned-gemm


class Fixed(Layers):
    def forward(self, tokens: Tensor) -> Tensor:
        x = F.rms_norm(self.embed(tokens), [WIDTH], eps=1e-6)
        x = self.up(x)
        x = self.act(x.flatten(0, 1)).view_as(x)
        x = self.down(x)
        return self.head(x)


# Both make rows that count upwards, so that the next word can be learnt.
def slow_batch(step: int) -> Tensor:
    starts = torch.arange(step, step + 100 * ROWS, 100)
    columns = [(starts + n) % WORDS for n in range(LENGTH + 1)]  # fault: starved-by-host
    return torch.stack(columns, 1).cuda()


def fixed_batch(step: int) -> Tensor:
    starts = torch.arange(step, step + 100 * ROWS, 100, device="cuda")
    return (starts[:, None] + torch.arange(LENGTH + 1, device="cuda")) % WORDS


def train(variant: str) -> None:
    is_slow = variant == "slow"
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = Slow(WORDS) if is_slow else Fixed(PADDED_WORDS)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    losses, guesses = [], []
    for step in range(STEPS):
        if step == STEPS // 2:
            torch.cuda.synchronize()
            start = time.perf_counter()
        batch = slow_batch(step) if is_slow else fixed_batch(step)
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(batch[:, :-1])
        odds = scores.log_softmax(-1)  # fault: memory-growth
        loss = F.nll_loss(odds.flatten(0, 1), batch[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())
        # A slice keeps all of its tensor alive, and a copy only itself.
        guess = odds[0, -1].detach()
        guesses.append(guess if is_slow else guess.clone())
    torch.cuda.synchronize()
    step_ms = 1e3 * (time.perf_counter() - start) / (STEPS - STEPS // 2)
    print(f"{variant}: {step_ms:.2f} ms a step, loss {losses[0]:.2f} to {losses[-1]:.2f}")
    if not losses[-1] < 0.9 * losses[0]:
        sys.exit("WRONG: the model did not learn")


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= {"slow", "fixed"}:
        sys.exit(__doc__)
    for name in sys.argv[1:] or ["slow", "fixed"]:
        train(name)
