"""The programs that the whole-program estimates were fitted to. Each gives what `measure.build` needs."""

import torch
from torch import nn
from torch.nn import functional as F


def vision(name, batch, dtype=torch.bfloat16, **options):
    import torchvision

    return {"model": getattr(torchvision.models, name)(), "shape": (batch, 3, 224, 224), "dtype": dtype, **options}


def resnet18_train():
    return vision("resnet18", 128, optimiser="SGD")


def resnet18_single():
    return vision("resnet18", 1)


def resnet50_infer():
    return vision("resnet50", 128, torch.float16)


def vgg11_train():
    return vision("vgg11", 64, optimiser="AdamW")


def googlenet_stem():
    def unit(inputs, outputs):
        return nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()

    layers = *unit(3, 64), *unit(64, 64), nn.MaxPool2d(2), *unit(64, 192), nn.MaxPool2d(2), *unit(192, 256)
    return {"model": nn.Sequential(*layers), "shape": (64, 3, 128, 128), "autocast": True, "optimiser": "Adam"}


def group_norm_decoder():
    def unit(inputs, outputs):
        return nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(32, outputs), nn.SiLU()

    layers = *unit(256, 256), *unit(256, 256), nn.Upsample(scale_factor=2), *unit(256, 128), *unit(128, 128)
    return {"model": nn.Sequential(*layers), "shape": (16, 256, 64, 64), "dtype": torch.bfloat16}


class Formula(nn.Module):
    def __init__(self, function, *shapes):
        super().__init__()
        self.function = function
        for place, shape in enumerate(shapes):
            self.register_parameter(f"weights{place}", nn.Parameter(0.05 * torch.randn(shape)))

    def forward(self, x):
        return self.function(x, *self.parameters())


def gated_chain():
    model = Formula(lambda x, g, w: (torch.tanh(x * 0.5 + g) * torch.sigmoid(g) + x) @ w, (8192, 4096), (4096, 256))
    return {"model": model, "shape": (8192, 4096)}


def tiny_recurrence():
    def run(state, weights):
        hidden = state
        for _ in range(40):
            hidden = torch.tanh(hidden @ weights) + state
        return hidden

    return {"model": Formula(run, (64, 64)), "shape": (8, 64)}


def heat():
    def run(u):
        return u[1:-1, 1:-1] + 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])

    return {"model": Formula(run), "shape": (6000, 6000)}


def wide_mlp(batch=1024, width=4096, optimiser="AdamW"):
    layers = [layer for _ in range(6) for layer in (nn.Linear(width, width), nn.GELU())]
    return {"model": nn.Sequential(*layers), "shape": (batch, width), "autocast": True, "optimiser": optimiser}


def narrow_mlp():
    return wide_mlp(256, 256, "Adam")


def momentum_mlp():
    return wide_mlp(512, 6144, "SGD")


def written_out_block(x, qkv, out, up, down):
    def norm(x):
        return (x - x.mean(-1, keepdim=True)) * torch.rsqrt(x.var(-1, keepdim=True) + 1e-5)

    q, k, v = (part.unflatten(-1, (16, 64)).transpose(1, 2) for part in (norm(x) @ qkv).chunk(3, -1))
    scores = F.softmax(q @ k.transpose(-1, -2) * 0.125, -1)
    x = x + (scores @ v).transpose(1, 2).flatten(2) @ out
    h = norm(x) @ up
    return x + (0.5 * h * (1 + torch.tanh(0.79788 * (h + 0.044715 * h**3)))) @ down


def block_infer(batch=32, **options):
    model = Formula(written_out_block, (1024, 3072), (1024, 1024), (1024, 4096), (4096, 1024))
    return {"model": model, "shape": (batch, 512, 1024), "dtype": torch.bfloat16, **options}


def block_train():
    return block_infer(16, optimiser="AdamW")


def block_small():
    return block_infer(2)


def encoder_train():
    layers = [nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True) for _ in range(2)]
    return {"model": nn.Sequential(*layers), "shape": (32, 512, 1024), "autocast": True, "optimiser": "AdamW"}


PROGRAMS = (
    *(resnet18_train, resnet18_single, resnet50_infer, vgg11_train, googlenet_stem, group_norm_decoder, gated_chain),
    *(tiny_recurrence, heat, wide_mlp, narrow_mlp, momentum_mlp, block_infer, block_train, block_small, encoder_train),
)
