#!/usr/bin/env python3
"""What sampling costs a launch-bound PyTorch step, which keeps its own launcher from sampling in
every other round. Run it as the program:

    gprof-collect --mode trace -q python3 tests/benchmarks/sampling.py [ROUNDS]
"""

import os
import signal
import statistics
import sys
import time
from pathlib import Path

import torch

ROUND_SECONDS = 0.05
MOST_SLOWDOWN = 1.015


def sampler_usage(launcher: int) -> tuple[int, int]:
    """Its nanoseconds on a core, and how often it has been put on one."""
    threads = Path(f"/proc/{launcher}/task").iterdir()
    (sampler,) = (each for each in threads if (each / "comm").read_text() == "gprof-sampler\n")
    running, _, turns = map(int, (sampler / "schedstat").read_text().split())
    return running, turns


def main() -> int:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 60
    launcher = os.getppid()
    layer = torch.nn.TransformerEncoderLayer(64, 2, 64, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(4, 16, 64, device="cuda")

    def step_time(seconds: float) -> float:
        start, steps = time.perf_counter(), 0
        while time.perf_counter() < start + seconds:
            model(batch).sum().backward()
            optimizer.step()
            optimizer.zero_grad()
            steps += 1
        return (time.perf_counter() - start) / steps

    step_time(2)
    before = sampler_usage(launcher)
    step_time(2)
    running, turns = (now - then for now, then in zip(sampler_usage(launcher), before, strict=True))
    print(f"the sampler takes {running / 2e9:.1%} of a core, {turns / 2:.0f} times a second")

    ratios = []
    for _ in range(rounds):
        os.kill(launcher, signal.SIGSTOP)
        try:
            alone = step_time(ROUND_SECONDS)
        finally:
            os.kill(launcher, signal.SIGCONT)
        ratios.append(step_time(ROUND_SECONDS) / alone)
    low, median, high = statistics.quantiles(ratios)
    print(f"a sampled step takes {median:.3f} times as long (quartiles {low:.3f} and {high:.3f})")
    return 0 if median <= MOST_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
