"""Programs that the whole-program estimates were not fitted to, written after the model was fixed."""

import torch
from torch import nn
from torch.nn import functional as F
from tuning import Formula, vision


def squeezenet_infer():
    return vision("squeezenet1_1", 256, torch.float16)


def alexnet_train():
    return vision("alexnet", 256, optimiser="Adam")


def mobilenet_single():
    return vision("mobilenet_v3_small", 1, torch.float16)


def super_resolution():
    body = [layer for _ in range(6) for layer in (nn.Conv2d(64, 64, 3, padding=1), nn.LeakyReLU())]
    model = nn.Sequential(nn.Conv2d(3, 64, 3, padding=1), *body, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4))
    return {"model": model, "shape": (8, 3, 360, 640), "dtype": torch.float16}


def discriminator_train():
    def unit(inputs):
        return nn.Conv2d(inputs, 2 * inputs, 4, 2, 1, bias=False), nn.BatchNorm2d(2 * inputs), nn.LeakyReLU(0.2)

    model = nn.Sequential(nn.Conv2d(3, 32, 3, padding=1), *unit(32), *unit(64), *unit(128), nn.Conv2d(256, 8, 4))
    return {"model": model, "shape": (128, 3, 192, 192), "dtype": torch.bfloat16, "optimiser": "Adam"}


def option_prices():
    def price(x):
        spot, strike, years = x[0].abs() + 1, x[1].abs() + 1, x[2].abs() + 0.1
        spread = 0.3 * years.sqrt()
        d = ((spot / strike).log() + 0.065 * years) / spread
        return spot * (1 + torch.erf(0.7071 * d)) - strike * (-0.02 * years).exp() * (1 + torch.erf(d - spread))

    return {"model": Formula(price), "shape": (3, 2**25)}


def gaussian_mixture():
    def assign(x, means):
        distances = x.square().sum(1, keepdim=True) - 2 * x @ means.T + means.square().sum(1)
        return F.softmax(-0.5 * distances, 1).T @ x

    return {"model": Formula(assign, (512, 64)), "shape": (2**18, 64)}


def swiglu(x, gate, up, down):
    for _ in range(2):
        wide = x.float()
        h = (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6)).to(x.dtype)
        x = x + (F.silu(h @ gate) * (h @ up)) @ down
    return x


def swiglu_prefill(tokens=32768, **options):
    model = Formula(swiglu, (1024, 2816), (1024, 2816), (2816, 1024))
    return {"model": model, "shape": (tokens, 1024), "dtype": torch.bfloat16, **options}


def swiglu_train():
    return swiglu_prefill(optimiser="AdamW")


def lstm_cells():
    def run(x, weights):
        h = c = x[0]
        for token in x:
            i, f, g, o = (torch.cat([token, h], 1) @ weights).chunk(4, 1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
        return h

    return {"model": Formula(run, (1024, 2048)), "shape": (12, 64, 512)}


def autoencoder_train():
    layers = nn.Linear(4096, 32768), nn.ReLU(), nn.Linear(32768, 4096)
    return {"model": nn.Sequential(*layers), "shape": (2048, 4096), "dtype": torch.bfloat16, "optimiser": "Adam"}


PROGRAMS = (
    *(squeezenet_infer, alexnet_train, mobilenet_single, super_resolution, discriminator_train, option_prices),
    *(gaussian_mixture, swiglu_prefill, swiglu_train, lstm_cells, autoencoder_train),
)
