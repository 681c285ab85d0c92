"""Every kernel and call that is measured, with each edit that might be advised for it.

A version is a builder's name in `builders.py` and its settings. An edit is a fix's id and the settings that it changes.
"""

import random

SMS = 132
_NEXT_TILE = {(32, 32): (64, 64), (64, 64): (128, 128), (64, 128): (128, 128), (128, 64): (128, 128)}
_NEXT_TILE |= {(128, 128): (128, 256), (32, 64): (64, 128), (64, 32): (128, 64)}


def tile(BM, BN, BK=64, w=4, s=3, **more):
    return {"BM": BM, "BN": BN, "BK": BK, "w": w, "s": s} | more


def edits_of_tiles(v):
    """For Triton. A setting that does not fit fails to launch, and is left out."""
    yield from (("pipeline", {"s": s}) for s in {max(3, v["s"] + 1), max(4, v["s"] + 2)})
    if larger := _NEXT_TILE.get((v["BM"], v["BN"])):
        larger = min(larger[0], v.get("M", larger[0])), larger[1]
        warps = 8 if larger[0] == 128 and larger[1] >= 128 else 4
        yield "reuse", {"BM": larger[0], "BN": larger[1], "w": warps} | ({"BK": max(64, v["BK"])} if "BK" in v else {})
    yield "block-size", {"w": 2 * v["w"]}
    if v["BM"] * v["BN"] <= 2048 * v["w"]:
        yield "block-size", {"w": v["w"] // 2}
    if v["s"] > 2:
        yield "less-shared-memory", {"s": v["s"] - 1}
    if "M" not in v:
        yield "more-blocks", {"BM": v["BM"] // 2, "w": 4}
        return
    tiles = -(-v["M"] // v["BM"]) * -(-v["N"] // v["BN"])
    if v.get("BAND", 1) == 1 and v["M"] >= 8 * v["BM"]:
        yield "tile-order", {"BAND": 8}
    if tiles > SMS and v["builder"] in ("product", "described") and not v.get("PERSIST"):
        yield "overlap", {"PERSIST": 1}
        if v.get("KIND") == "plain" and not v.get("pad"):
            yield "overlap", {"PERSIST": 1, "builder": "described"}
    if tiles < 3 * SMS:
        yield "more-blocks", {"BN": v["BN"] // 2, "w": 4}
        if v["builder"] != "described":
            yield from (("more-blocks", {"SPLIT": split}) for split in (4, 8))
    if v.get("pad") or v["N"] % 16 or v["K"] % 16:
        yield "alignment", {"pad": 0, "N": -(-v["N"] // 64) * 64, "K": -(-v["K"] // 64) * 64}


def edits_of_rows(v):
    yield from (("block-size", {"w": w}) for w in (v["w"] // 2, 2 * v["w"], 4 * v["w"]) if 1 <= w <= 32)
    if v["N"] % 16:
        yield "alignment", {"N": -(-v["N"] // 16) * 16}
    if not v["ONCE"]:
        yield "wider-loads", {"BLOCK": 4 * v["BLOCK"]}
    if v["kernel"] == "layer_norm" and not v["ONCE"]:
        yield "keep-in-registers|reuse", {"ONCE": 1, "BLOCK": 1 << (v["N"] - 1).bit_length(), "w": 8}


def edits_of_cuda(v):
    yield from (("pipeline", {"STAGES": s} | ({"ASYNC": 1} if "MMA" in v else {})) for s in (3, 4) if s > v["STAGES"])
    if "MMA" in v:
        if not v["SWIZZLE"]:
            yield "bank-conflicts", {"SWIZZLE": 1}
        if not v["LDMATRIX"]:
            yield "wider-loads", {"LDMATRIX": 1}
        if v["BN"] < 256:
            yield "reuse", {"WM": 64, "BM": 128, "BN": 2 * v["BN"]}
        return
    if v["BN"] < 256:
        yield "reuse", {"GROUPS": 2, "BN": 2 * v["BN"]}
    if not v["OVERLAP"] and v["STAGES"] > 1:
        yield "overlap", {"OVERLAP": 1}
    if not v["PERSIST"]:
        yield "overlap", {"PERSIST": 1, "OVERLAP": int(v["STAGES"] > 1)}
    if not v["STAGED"]:
        yield "coalesce", {"STAGED": 1, "STAGES": min(3, v["STAGES"])}


def edits_of_linear(v):
    if v["N"] % 8 or v["K"] % 8 or (v["M"] % 8 and v["M"] > 8):
        yield "alignment", {side: -(-v[side] // 64) * 64 for side in "MNK" if v[side] % 8 and v[side] > 8}
    if v.get("skew"):
        yield "alignment", {"skew": 0}
    if v["dtype"] in ("float32", "complex64") and not v.get("tf32"):
        yield "tensor-cores", {"tf32": 1}


def edits_of_sdpa(v):
    yield from (
        ("other-backend", {"backend": name}) for name in ("EFFICIENT", "FLASH", "CUDNN") if name != v["backend"]
    )


def edits_of_conv(v):
    if not v["nhwc"] and v.get("dims") != 1:
        yield "channels-last", {"nhwc": 1}
    if v["C"] % 8 and v["groups"] == 1:
        yield "alignment", {"C": -(-v["C"] // 8) * 8, "OUT": -(-v["OUT"] // 8) * 8}
    if v["dtype"] == "float32" and not v.get("tf32"):
        yield "tensor-cores", {"tf32": 1}


def edits_of_optimiser(v):
    if not v.get("fused"):
        yield "fused-optimiser", {"fused": 1}


def family(builder, common, *versions):
    return [{"builder": builder} | common | version for version in versions or [{}]]


def products(kind, M, N, K, *versions, dtype="bfloat16", builder="product"):
    return family(builder, {"KIND": kind, "M": M, "N": N, "K": K, "dtype": dtype, "BAND": 8}, *versions)


def attention(heads, L, S, D, *versions):
    shapes = [{key: value for key, value in version.items() if key != "BK"} for version in versions]
    return family("attend", {"heads": heads, "L": L, "S": S, "D": D}, *shapes)


def rows(kernel, count, *versions):
    keys = ("N", "BLOCK", "w", "ONCE")
    return family("rows", {"kernel": kernel, "count": count}, *(dict(zip(keys, v, strict=True)) for v in versions))


def mma(M, N, K, *versions):
    tuned = {"MMA": 1, "SWIZZLE": 1, "LDMATRIX": 1, "ASYNC": 1, "STAGES": 3, "WM": 64, "BM": 128, "BN": 128}
    return family("cuda", {"M": M, "N": N, "K": K} | tuned, *versions)


def wgmma(M, N, K, *versions):
    start = {"STAGES": 4, "GROUPS": 2, "BN": 256, "OVERLAP": 0, "PERSIST": 0, "STAGED": 0}
    return family("cuda", {"M": M, "N": N, "K": K} | start, *versions)


def linear(M, N, K, dtype="bfloat16", **more):
    return family("linear", {"M": M, "N": N, "K": K, "dtype": dtype} | more)


def sdpa(B, H, L, S, D, *backends, **more):
    return family("sdpa", {"B": B, "H": H, "L": L, "S": S, "D": D} | more, *({"backend": name} for name in backends))


def conv(C, OUT, side, k, groups=1, dtype="float16", nhwc=0, **more):
    shape = {"C": C, "OUT": OUT, "side": side, "k": k, "groups": groups}
    return family("conv", shape | {"dtype": dtype, "nhwc": nhwc} | more)


def optimiser(kind, count, size, dtype="float32", **more):
    return family("optimiser", {"kind": kind, "count": count, "size": size, "dtype": dtype} | more)


_BIG, _SMALL, _SYNC = tile(128, 256, w=8), {"WM": 32, "BM": 64, "BN": 64}, {"ASYNC": 0, "STAGES": 1}
KERNELS = {
    "up": products("dense", 8192, 3072, 1024, tile(32, 32, 32, s=2), tile(64, 64, 32), tile(128, 128, w=8, s=1), _BIG),
    "down": products(
        "dense", 4096, 2048, 8192, tile(64, 128, 32, s=2), tile(128, 128), tile(128, 256), dtype="float16"
    ),
    "head": products("dense", 2048, 10001, 1024, tile(64, 64), tile(128, 128, w=8), dtype="float16"),
    "features": products("dense", 8192, 2048, 1000, tile(128, 64, 32), tile(128, 128, w=8)),
    "slice": products("plain", 2048, 6144, 2048, tile(128, 128, w=8, pad=4), tile(128, 128, w=8, s=2), _BIG),
    "wide": products("plain", 2048, 32768, 4096, _BIG | {"BAND": 1}, tile(128, 128, w=8, BAND=1), tile(64, 64, BAND=1)),
    "tall": products("dense", 8192, 12288, 6144, tile(128, 128, w=8, s=4, BAND=1), _BIG | {"BAND": 1}),
    "scores": products("plain", 16384, 4096, 256, tile(64, 64), tile(128, 128, w=8), _BIG),
    "fp8": products(
        "plain",
        4096,
        8192,
        4096,
        tile(64, 64, 128),
        tile(128, 128, 128, 8, 1),
        tile(128, 128, 128, 8),
        dtype="float8_e4m3fn",
    ),
    "int8": products("plain", 4096, 4096, 8192, tile(64, 128, 128, s=1), tile(128, 128, 128, 8), dtype="int8"),
    "tf32": products("plain", 4096, 2048, 2048, tile(64, 64, 32), tile(128, 128, 32, 8, 2), dtype="float32"),
    "gated": products("gated", 4096, 5632, 2048, tile(64, 64, s=1), tile(128, 64), tile(128, 128), tile(128, 128, w=8)),
    "experts": products("experts", 8192, 1536, 4096, tile(32, 64), tile(64, 128, s=2), tile(128, 128, w=8, s=4)),
    "weights8": products("quantised", 64, 8192, 8192, tile(64, 128), tile(64, 64, s=1), tile(32, 32, 128)),
    "lora": products("plain", 256, 512, 32768, tile(64, 64), tile(128, 128, w=8)),
    "token": products("plain", 32, 6144, 8192, tile(32, 64, s=2), tile(32, 256), tile(32, 32, 256, s=4)),
    "ragged": products("plain", 1152, 3840, 4096, _BIG, tile(128, 128, w=8, s=4)),
    "tma": products(
        "plain", 6144, 6144, 1536, tile(64, 64), tile(128, 128, s=2), _BIG, _BIG | {"PERSIST": 1}, builder="described"
    ),
    "conv3": family(
        "convolve", {"side": 32, "C": 256}, tile(64, 64, 32, s=2), tile(128, 128, w=8, s=1), tile(128, 128)
    ),
    "vit": attention(96, 1024, 1024, 64, tile(32, 32, s=2), tile(64, 64, s=1), tile(128, 64, w=8), tile(128, 128)),
    "long": attention(
        8, 8192, 8192, 128, tile(64, 32, s=2), tile(128, 64, w=8, s=1), tile(128, 128, w=8), tile(64, 64, w=8)
    ),
    "cross": attention(32, 4096, 512, 128, tile(64, 64, s=1), tile(128, 128, s=2)),
    "norm": rows("layer_norm", 16384, (4096, 256, 4, 0), (4100, 1024, 4, 0), (4096, 4096, 1, 1), (4096, 4096, 32, 1)),
    "entropy": rows("log_sum_exp", 2048, (50257, 4096, 8, 0), (50304, 512, 4, 0), (50304, 8192, 2, 0)),
    "swish": rows("swish", 8192, (11008, 128, 4, 0), (11001, 1024, 4, 0), (11008, 1024, 4, 0)),
    "mma_wide": mma(2048, 8192, 2048, _SYNC, {"SWIZZLE": 0}, _SMALL, {}, {"BN": 256, "STAGES": 1}),
    "mma_deep": mma(
        3072, 2048, 8192, _SYNC | _SMALL, _SYNC | {"SWIZZLE": 0, "LDMATRIX": 0}, {"STAGES": 1}, {"BN": 256}
    ),
    "wgmma_deep": wgmma(2048, 8192, 8192, {"GROUPS": 1, "BN": 128}, {"BN": 128, "STAGES": 2}, {"STAGES": 1}, {}),
    "wgmma_short": wgmma(16384, 3072, 384, {"STAGES": 3}, {"BN": 128}, {"STAGES": 3, "OVERLAP": 1, "PERSIST": 1}),
    "wgmma_mid": wgmma(8192, 4096, 1024, {"STAGES": 3}, {"GROUPS": 1, "BN": 64}, {"STAGES": 3, "STAGED": 1}),
}
CALLS = {
    "vocab32001": linear(2048, 32001, 2048),
    "vocab30522": linear(8192, 30522, 1024, "float16"),
    "k1027": linear(16384, 2048, 1027, "float16"),
    "k2732": linear(8192, 1024, 2732),
    "k1366": linear(4096, 4096, 1366),
    "classes1001": linear(4096, 1001, 2048),
    "decode50257": linear(8, 50257, 1600),
    "batch64odd": linear(64, 50257, 1024),
    "rows4099": linear(4099, 4096, 2048),
    "heads77": linear(1024, 77, 64, "float16", batch=256),
    "fp32wide": linear(8192, 3072, 768, "float32"),
    "fp32deep": linear(1024, 1024, 16384, "float32"),
    "fp32thin": linear(8, 8192, 8192, "float32"),
    "fp32rows64": linear(64, 8192, 4096, "float32"),
    "fp32batch": linear(512, 512, 64, "float32", batch=128),
    "tf32odd": linear(4096, 4095, 2047, "float32", tf32=1),
    "fp64": linear(2048, 2048, 2048, "float64"),
    "mlp": linear(16384, 11008, 4096),
    "small": linear(512, 768, 3072),
    "rows32": linear(32, 28672, 8192),
    "bert": sdpa(32, 12, 512, 512, 64, "EFFICIENT", "FLASH"),
    "llama8k": sdpa(1, 32, 8192, 8192, 128, "FLASH", causal=1),
    "gpt2": sdpa(16, 12, 1024, 1024, 64, "EFFICIENT", "FLASH", causal=1),
    "dit": sdpa(2, 24, 4096, 4096, 128, "FLASH"),
    "gemma": sdpa(2, 8, 4096, 4096, 256, "FLASH", causal=1),
    "short": sdpa(128, 16, 128, 128, 64, "FLASH"),
    "masked": sdpa(8, 16, 2048, 2048, 64, "EFFICIENT", mask=1),
    "exact": sdpa(4, 8, 2048, 2048, 64, "EFFICIENT", fp32=1),
    "decode2": sdpa(2, 16, 1, 16384, 128, "EFFICIENT"),
    "decode64": sdpa(64, 16, 1, 2048, 128, "EFFICIENT", "FLASH"),
    "train128": sdpa(4, 16, 2048, 2048, 128, "FLASH", causal=1, backward=1),
    "train64": sdpa(8, 16, 2048, 2048, 64, "EFFICIENT", "FLASH", backward=1),
    "res3": conv(256, 256, 28, 3),
    "res1": conv(64, 64, 112, 3),
    "point": conv(512, 128, 28, 1),
    "mobile3": conv(144, 144, 56, 3, 144),
    "mobile5": conv(240, 240, 28, 5, 240, "bfloat16"),
    "next7": conv(384, 384, 28, 7, 384, "bfloat16"),
    "depth32": conv(96, 96, 56, 3, 96, "float32", tf32=1),
    "odd100": conv(100, 100, 56, 3, nhwc=1),
    "strict": conv(128, 256, 28, 3, dtype="float32", nhwc=1),
}
OTHER_CALLS = {
    "gradient": linear(1001, 2048, 16384, form="tn"),
    "biased": linear(8192, 3002, 1280, "float16", form="bias"),
    "sliced": linear(8192, 2048, 2048, skew=1),
    "values197": linear(197, 64, 197, form="nn", batch=1536),
    "routed": linear(500, 1404, 2048, form="nn", batch=16),
    "rank12": linear(32768, 12, 4096, "float16"),
    "complex": linear(2048, 2048, 1024, "complex64"),
    "tiny32": linear(32, 32, 32, "float32", form="nn", batch=16384),
    "gram": linear(256, 256, 131072, "float32", form="tn"),
    "fp32odd": linear(6000, 1433, 1001, "float32", form="bias"),
    "integer": linear(4096, 4096, 4096, "int8", form="integer"),
    "scaled": linear(4096, 14336, 4096, "float8_e4m3fn", form="scaled"),
    "grouped": sdpa(2, 32, 4096, 4096, 128, "FLASH", causal=1, shared=4),
    "dropped": sdpa(8, 16, 1024, 1024, 64, "FLASH", half=1, dropout=0.1),
    "head72": sdpa(16, 16, 729, 729, 72, "FLASH"),
    "prompt77": sdpa(16, 8, 4096, 77, 40, "FLASH", half=1),
    "window49": sdpa(2048, 4, 49, 49, 32, "EFFICIENT", half=1, mask=1),
    "vae512": sdpa(2, 1, 4096, 4096, 512, "EFFICIENT"),
    "serve": sdpa(16, 32, 1, 4096, 128, "FLASH", shared=8),
    "chunk": sdpa(1, 32, 256, 16384, 96, "EFFICIENT"),
    "unfused": sdpa(4, 12, 1024, 1024, 64, "MATH"),
    "stem": conv(3, 64, 224, 7, stride=2, batch=64),
    "atrous": conv(512, 256, 64, 3, dtype="bfloat16", dilation=6, batch=16),
    "resnext": conv(256, 256, 56, 3, 32, batch=64),
    "volume": conv(32, 64, 48, 3, dtype="bfloat16", dims=3, batch=4),
    "upsample": conv(256, 128, 64, 4, up=1, stride=2, batch=16),
    "learn": conv(128, 128, 56, 3, dtype="bfloat16", backward=1, batch=32),
    "audio": conv(512, 512, 3000, 3, dtype="float32", dims=1, batch=16),
    "shrink": conv(192, 192, 112, 3, 192, "bfloat16", stride=2, batch=32),
    "unet32": conv(320, 320, 64, 3, dtype="float32", tf32=1, batch=8),
    "adamw": optimiser("AdamW", 8, 1 << 21),
    "sgd": optimiser("SGD", 16, 1 << 20),
    "adam16": optimiser("Adam", 1, 1 << 25, "bfloat16", loop=1),
}
SETS = {"matrix": (KERNELS,), "shapes": (CALLS, OTHER_CALLS)}  # each batch has its own held-out third

_EDITS = {"rows": edits_of_rows, "cuda": edits_of_cuda, "linear": edits_of_linear}
_EDITS |= {"sdpa": edits_of_sdpa, "conv": edits_of_conv, "optimiser": edits_of_optimiser}


def edits_of(version):
    return list(_EDITS.get(version["builder"], edits_of_tiles)(version))


def key_of(version):
    return ",".join(f"{name}={value}" for name, value in sorted(version.items()) if value != 0)


def held_out(families):
    """A third of the families, drawn before any was run: one of each three in a row, as like stands by like."""
    names, draw = list(families), random.Random(24)
    return {draw.choice(names[first : first + 3]) for first in range(0, len(names), 3)}
