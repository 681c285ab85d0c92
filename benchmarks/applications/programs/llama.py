"""python llama.py decode|train: a small Llama with random weights, with its step marked for `ncuinsight capture`."""

import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

import ncuinsight

decoding = sys.argv[1] == "decode"
sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_attention_heads": 32, "num_key_value_heads": 8}
torch.manual_seed(0)
with torch.device("cuda"):
    model = LlamaForCausalLM(LlamaConfig(num_hidden_layers=2 if decoding else 1, vocab_size=32000, **sizes)).bfloat16()
    tokens = torch.randint(0, 32000, (1 if decoding else 4, 1024))

if decoding:
    torch.set_grad_enabled(False)
    output = model.eval()(tokens, use_cache=True)
    for _ in range(100):
        with ncuinsight.step():
            output = model(output.logits[:, -1:].argmax(-1), past_key_values=output.past_key_values, use_cache=True)
else:
    optimiser = torch.optim.AdamW(model.parameters(), 1e-5)
    for _ in range(100):
        with ncuinsight.step():
            model(tokens, labels=tokens, use_cache=False).loss.backward()
            optimiser.step()
            optimiser.zero_grad()
