# SPDX-License-Identifier: MIT
"""Recipes for products, windows, recurrences and attention."""

import math
from typing import Any

import numpy as np
from random_draws import OPSETS, Drawing, draws

Results = str | list[str]


def window(g: Drawing, axes: int) -> dict[str, Any]:
    kernel = g.sizes(axes, 1, 3)
    pads = [g.size(0, size - 1) for size in kernel * 2]
    return {"kernel_shape": kernel, "strides": g.sizes(axes, 1, 3), "pads": pads}


@draws("Conv ms.FusedConv")
def convolution(g: Drawing, op: str) -> Results:
    axes, groups, (inputs, outputs) = g.size(1, 3), g.size(1, 3), g.sizes(2, 1, 3)
    attributes = window(g, axes) | {"dilations": g.sizes(axes, 1, 2), "group": groups}
    if op != "Conv":
        name, given = g.pick(("Clip", [-0.5, 1.0]), ("HardSigmoid", [0.3, 0.4]), ("Tanh", None))
        attributes |= {"activation": name, "activation_params": given}
    x = g.x(g.size(1, 2), groups * inputs, *g.sizes(axes, 5, 8))
    weights = g.weights(groups * outputs, inputs, *attributes["kernel_shape"])
    return g.apply(op, x, weights, g.values(groups * outputs), **attributes)


@draws("ConvTranspose")
def transposed_convolution(g: Drawing, op: str) -> Results:
    axes, groups, (inputs, outputs) = g.size(1, 3), g.size(1, 3), g.sizes(2, 1, 3)
    attributes = window(g, axes) | {"dilations": g.sizes(axes, 1, 3), "group": groups}
    attributes["output_padding"] = [g.size(0, stride - 1) for stride in attributes["strides"]]
    x = g.x(g.size(1, 2), groups * inputs, *g.sizes(axes, 3, 5))
    weights = g.weights(groups * inputs, outputs, *attributes["kernel_shape"])
    return g.apply(op, x, weights, g.pick(None, g.values(groups * outputs)), **attributes)


@draws("DeformConv")
def deformable_convolution(g: Drawing, op: str) -> Results:
    groups, image = g.size(1, 2), g.sizes(2, 4, 6)
    x, offsets, mask = (
        g.x(2, 4, *image),
        g.input(2, groups * 6, *image),
        g.input(2, groups * 3, *image),
    )
    weights = g.weights(3, 4, 3, 1)
    return g.apply(
        op, x, weights, offsets, g.values(3), mask, pads=[1, 0, 1, 0], offset_group=groups
    )


@draws("Col2Im")
def columns_to_image(g: Drawing, op: str) -> Results:
    attributes, image = window(g, 2), g.sizes(2, 4, 7)
    block, pads, strides = attributes.pop("kernel_shape"), attributes["pads"], attributes["strides"]
    counts = [(image[i] + pads[i] + pads[2 + i] - block[i]) // strides[i] + 1 for i in (0, 1)]
    return g.apply(op, g.x(2, 2 * math.prod(block), math.prod(counts)), image, block, **attributes)


@draws("AveragePool LpPool MaxPool")
def pool(g: Drawing, op: str) -> Results:
    axes = g.size(1, 3)
    attributes = window(g, axes) | ({"p": g.size(1, 3)} if op == "LpPool" else {})
    return g.apply(op, g.x(*g.sizes(2, 1, 3), *g.sizes(axes, 4, 7)), **attributes)


@draws("GlobalAveragePool GlobalMaxPool")
def global_pool(g: Drawing, op: str) -> Results:
    return g.apply(op, g.any_x(3)[0])


draws("GlobalLpPool", opsets=(21,))(global_pool)


@draws("MaxUnpool", follows=False)
def unpool(g: Drawing, op: str) -> Results:
    halves = {"kernel_shape": [2, 2], "strides": [2, 2]}
    x = g.input(*g.sizes(2), *(2 * size for size in g.sizes(2)))
    return g.apply(op, *g.node("MaxPool", x, outputs=2, **halves), **halves)


@draws("MatMul")
def matmul(g: Drawing, op: str) -> Results:
    batch, rows, depth, columns = g.sizes(4)
    right = g.pick([depth], [depth, columns], [batch, depth, columns])
    return g.apply(op, g.x(batch, rows, depth), g.either(g.values(*right)))


@draws("Gemm ms.FusedGemm ms.FusedMatMul")
def scaled_product(g: Drawing, op: str) -> Results:
    rows, depth, columns = g.sizes(3)
    attributes = {"transA": g.flag(), "transB": g.flag(), "alpha": g.real(0.5, 2)}
    a, b = [rows, depth], [depth, columns]
    a, b = a[:: 1 - 2 * attributes["transA"]], b[:: 1 - 2 * attributes["transB"]]
    if "MatMul" in op:
        moved = g.flag()
        a, b = ([it[0], 3, it[1]] if moved else [3, *it] for it in (a, b))
        return g.apply(op, g.x(*a), g.input(*b), transBatchA=moved, transBatchB=moved, **attributes)
    if op != "Gemm":
        attributes |= {"activation": "LeakyRelu", "activation_alpha": 0.3}
    return g.apply(op, g.x(*a), g.either(g.values(*b)), g.values(columns), beta=0.5, **attributes)


@draws("Einsum")
def einsum(g: Drawing, op: str) -> Results:
    equation = g.pick(
        "abc,acd->abd", "abc,dc", "ab,bc,cd->da", "aab->ba", "abcd,aecd->acbe", "a,b->ab", "abc->b"
    )
    sizes = dict(zip("abcde", g.sizes(5), strict=True))
    terms = equation.partition("->")[0].split(",")
    return g.apply(op, *(g.x(*map(sizes.get, term)) for term in terms), equation=equation)


@draws("ms.MatMulNBits")
def packed_product(g: Drawing, op: str) -> Results:
    depth, columns, bits = g.size(10, 50), g.size(), g.pick(4, 8)
    blocks = -(-depth // 16)
    packed = g.whole(0, 256, columns, blocks, 2 * bits, dtype="u1")
    zeros = g.pick(None, g.whole(0, 256, columns, -(-blocks * bits // 8), dtype="u1"))
    scales = g.values(columns, blocks) / 2**bits
    return g.apply(
        op, g.x(3, depth), packed, scales, zeros, K=depth, N=columns, bits=bits, block_size=16
    )


@draws("ConvInteger MatMulInteger QLinearConv QLinearMatMul", follows=False)
def integer_product(g: Drawing, op: str) -> Results:
    shapes = ([1, 3, 5, 6], [4, 3, 2, 3]) if "Conv" in op else ([2, 5, 7], [7, 4])
    x, w = (g.whole(0, 128, *shape, dtype="u1") for shape in shapes)
    zeros = [g.whole(50, 80, dtype="u1") for _ in range(3)]
    if "Integer" in op:
        return g.apply(op, g.input_of(x), w, *zeros[:2])
    return g.apply(op, g.input_of(x), 0.021, zeros[0], w, 0.0113, zeros[1], 0.07, zeros[2])


@draws("RNN GRU LSTM")
def recurrence(g: Drawing, op: str) -> Results:
    steps, batch, features, size = g.sizes(4, 2, 4)
    direction = g.pick("forward", "reverse", "bidirectional")
    count, gates = 1 + (direction == "bidirectional"), {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    operands = [g.values(count, gates * size, width) / 2 for width in (features, size)]
    operands.append(g.values(count, 2 * gates * size) / 2)
    operands.append(g.pick(None, g.either(g.whole(1, steps + 1, batch, dtype="i4"))))
    operands.append(g.input(count, batch, size))
    attributes: dict[str, Any] = {"direction": direction, "hidden_size": size}
    if op == "LSTM":
        operands += [g.input(count, batch, size), g.pick(None, g.values(count, 3 * size))]
        attributes |= {"input_forget": g.flag(), "clip": g.pick(None, 0.8)}
    elif op == "GRU":
        attributes |= {"linear_before_reset": g.flag(), "clip": g.pick(None, 0.8)}
    else:
        name = g.pick("LeakyRelu", "HardSigmoid", "ScaledTanh")
        attributes |= {"activations": [name] * count, "activation_alpha": [0.3, 0.6][:count]}
        attributes |= {"activation_beta": [0.4, 0.7][:count]}
    x = g.x(steps, batch, features)
    return g.apply(op, x, *operands, outputs=2 + (op == "LSTM"), **attributes)


@draws("DFT")
def fourier(g: Drawing, op: str) -> Results:
    parts = g.size(1, 2)
    flags = {"onesided": g.flag()} if parts == 1 else {"inverse": g.flag()}
    return g.apply(op, g.x(*g.sizes(3), parts), g.pick(None, 4, 8), g.size(1, 2), **flags)


@draws("STFT")
def short_fourier(g: Drawing, op: str) -> Results:
    frame = g.size(4, 20)
    return g.apply(op, g.x(2, 60, 1), g.size(), g.values(frame), frame, onesided=g.flag())


@draws("BlackmanWindow HammingWindow HannWindow")
def windowed(g: Drawing, op: str) -> Results:
    size = g.size(4, 20)
    return g.Mul(g.x(size), *g.apply(op, size, periodic=g.flag()))


@draws("MelWeightMatrix")
def mel_bands(g: Drawing, op: str) -> Results:
    return g.MatMul(g.x(3, 33), *g.apply(op, g.size(4, 12), 64, 16000, g.real(0, 300), 7600.0))


@draws("Attention", opsets=OPSETS[2:])
def attention(g: Drawing, op: str) -> Results:
    batch, shared, group, tokens, past = g.sizes(5, 1, 3)
    q, k, v = (g.x(batch, heads, tokens, 8) for heads in (shared * group, shared, shared))
    seen = g.whole(0, 2, tokens, past + tokens, dtype=bool) | (np.arange(past + tokens) == 0)
    mask = g.pick(None, g.either(seen), g.input(tokens, past + tokens))
    cache = [g.input(batch, shared, past, 8) for _ in "kv"]
    return g.apply(
        op, q, k, v, mask, *cache, outputs=3, is_causal=g.flag(), softcap=g.pick(0.0, 2.0)
    )


@draws("ms.RotaryEmbedding")
def rotary(g: Drawing, op: str) -> Results:
    (batch, heads, tokens), turned = g.sizes(3), g.pick(4, 8)
    x = g.x(*g.pick([batch, heads, tokens, 8], [batch, tokens, heads * 8]))
    tables = [g.values(9, turned // 2) for _ in range(2)]
    positions = g.input_of(g.whole(0, 9, batch, tokens))
    operands = [*tables, positions] if op == "RotaryEmbedding" else [positions, *tables]
    return g.apply(
        op, x, *operands, num_heads=heads, rotary_embedding_dim=turned, interleaved=g.flag()
    )


draws("RotaryEmbedding", opsets=OPSETS[2:])(rotary)


@draws("ms.Attention ms.MultiHeadAttention")
def masked_attention(g: Drawing, op: str) -> Results:
    batch, heads, tokens, past = g.sizes(4, 2, 4)
    ends = g.whole(1, past + tokens + 1, batch, dtype="i4")
    flags = (np.arange(past + tokens) < ends[:, None]).astype("i4")
    mask, bias = g.pick(None, g.input_of(ends), g.input_of(flags)), g.values(3 * heads * 4) / 2
    x, attributes = g.x(batch, tokens, heads * 4), {"num_heads": heads, "unidirectional": g.flag()}
    if op.endswith(".Attention"):
        weights, cache = g.weights(3 * heads * 4, heads * 4).T, g.input(2, batch, heads, past, 4)
        return g.apply(op, x, weights, bias, mask, cache, outputs=2, **attributes)
    k, v = (g.input(batch, tokens, heads * 4) for _ in "kv")
    cache = [g.input(batch, heads, past, 4) for _ in "kv"]
    added = g.pick(None, g.input(1, heads, tokens, past + tokens))
    return g.apply(op, x, k, v, bias, mask, added, *cache, outputs=3, **attributes)


@draws("ms.GroupQueryAttention")
def grouped_attention(g: Drawing, op: str) -> Results:
    batch, shared, group = g.sizes(3, 1, 2)
    past, tokens = g.pick((0, 3), (4, 1), (4, 1 if batch > 1 else 2))
    last = np.full(batch, past + tokens - 1, "i4")
    last[1:] -= past // 2
    q, k, v = (g.x(batch, tokens, heads * 16) for heads in (shared * group, shared, shared))
    cache = [g.input(batch, shared, past, 16) if past else None for _ in "kv"]
    angles = g.values(8, 8)
    operands = [
        *cache,
        g.input_of(last),
        np.array(past + tokens, "i4"),
        np.cos(angles),
        np.sin(angles),
    ]
    attributes = {
        "do_rotary": 1,
        "rotary_interleaved": g.flag(),
        "local_window_size": g.pick(-1, 2),
    }
    return g.apply(
        op,
        q,
        k,
        v,
        *operands,
        outputs=3,
        num_heads=shared * group,
        kv_num_heads=shared,
        **attributes,
    )


@draws("ms.EmbedLayerNormalization", follows=False)
def embedding(g: Drawing, op: str) -> Results:
    batch, tokens = g.sizes(2)
    words, segments = (g.input_of(g.whole(0, end, batch, tokens, dtype="i4")) for end in (9, 2))
    tables = [g.values(rows, 8) for rows in (9, 7, 2)]
    mask = g.input_of((np.arange(tokens) < g.whole(1, tokens + 1, batch, 1)).astype("i4"))
    return g.apply(op, words, segments, *tables, g.values(8), g.values(8), mask, outputs=3)
