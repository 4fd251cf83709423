"""A Triton kernel with a strided load."""

import torch
import triton
import triton.language as tl


@triton.jit
def accumulate_strided(source, total, stride: tl.constexpr, block: tl.constexpr):
    index = tl.program_id(0) * block + tl.arange(0, block)
    values = tl.load(source + index * stride)  # fault: uncoalesced-global
    tl.store(total + index, tl.load(total + index) + values)


count = 1 << 20
source = torch.arange(8 * count, device="cuda", dtype=torch.int32)
total = torch.zeros(count, device="cuda", dtype=torch.int32)
for _ in range(3):
    accumulate_strided[(count // 128,)](source, total, 8, 128)
print(total.sum().item())
