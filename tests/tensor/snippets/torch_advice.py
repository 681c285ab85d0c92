"""Makes each call that the advice for PyTorch names, and checks its effect. A CPU build is enough."""

import os

os.environ |= {"TORCH_LOGS": "graph_breaks", "TORCHINDUCTOR_COORDINATE_DESCENT_TUNING": "1"}  # read on import

import numpy as np
import torch
import torch._inductor.config
from torch.nn.attention import SDPBackend

assert torch._inductor.config.coordinate_descent_tuning
assert torch._logging._internal.log_state.is_artifact_enabled("graph_breaks")
assert torch.compile(torch.sin, mode="max-autotune") and torch.compile(torch.sin, mode="reduce-overhead")
assert callable(torch.cuda.graph)

doubles = torch.from_numpy(np.ones((8, 8)))
assert doubles.dtype == torch.float64
assert doubles.float().T.contiguous().is_contiguous()
with torch.autocast("cpu", torch.bfloat16):
    assert torch.matmul(doubles.float(), doubles.float()).dtype == torch.bfloat16

torch.set_float32_matmul_precision("high")
torch.backends.cudnn.allow_tf32 = True
assert torch.backends.cuda.matmul.allow_tf32

with torch.nn.attention.sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    assert torch.backends.cuda.cudnn_sdp_enabled() and not torch.backends.cuda.flash_sdp_enabled()
with torch.nn.attention.sdpa_kernel(SDPBackend.FLASH_ATTENTION):
    torch.nn.functional.scaled_dot_product_attention(*torch.ones(3, 1, 1, 8, 8), is_causal=True)

model = torch.nn.Conv2d(8, 8, 3).to(memory_format=torch.channels_last)
out = model(torch.ones(2, 8, 5, 5).to(memory_format=torch.channels_last))
assert out.is_contiguous(memory_format=torch.channels_last)
out.sum().backward()
for optimiser in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
    optimiser(model.parameters(), fused=True).step()
