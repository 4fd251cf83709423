"""An NCCL collective among as many ranks as there are GPUs. Run it with torchrun."""

import os

import torch
import torch.distributed as distributed

torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
distributed.init_process_group("nccl")
rank, ranks = distributed.get_rank(), distributed.get_world_size()
values = torch.ones(ranks << 16, device="cuda")
for _ in range(4):
    # Unlike a sum, this runs NCCL's kernel even with one rank.
    received = torch.empty_like(values)
    distributed.all_to_all_single(received, values)
    values = received + 1
if rank == 0:
    print(values.sum().item())
distributed.destroy_process_group()
