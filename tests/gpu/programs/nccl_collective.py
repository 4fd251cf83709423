"""An NCCL collective between two ranks on this machine. Run it with torchrun.

With the argument `late`, rank 1 sleeps before each of 20.
"""

import os
import sys
import time

import torch
import torch.distributed as distributed

rank = int(os.environ["LOCAL_RANK"])
if torch.cuda.device_count() == 1:
    # NCCL lets ranks share a GPU only if it takes them for different hosts.
    os.environ["NCCL_HOSTID"] = f"rank{rank}"
torch.cuda.set_device(rank % torch.cuda.device_count())
distributed.init_process_group("nccl")
values = torch.ones(1 << 16, device="cuda")
late = "late" in sys.argv
for _ in range(20 if late else 4):
    if late:
        torch.cuda.synchronize()
        time.sleep(0.03 * rank)  # fault: straggler
    distributed.all_reduce(values)
    values = values.abs()
if rank == 0:
    print(values.sum().item())
distributed.destroy_process_group()
