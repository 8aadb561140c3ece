# SPDX-License-Identifier: MIT
"""Samples of products, windows, recurrences, signals and attention."""

import numpy as np
from onnx import TensorProto as Type
from samples import flags, one_of, positives, reals, sample, whole


def octets(*shape: int) -> np.ndarray:
    return whole(0, 128, *shape, dtype="u1")


IMAGE = reals(1, 2, 6, 7)
AUTO_PAD = one_of(None, "SAME_UPPER", "SAME_LOWER", "VALID")
SWEEP = {
    "strides": one_of([2, 3], None),
    "dilations": one_of(None, [2, 1]),
    "pads": one_of(None, [1, 0, 2, 1]),
}
WINDOW = {**SWEEP, "auto_pad": AUTO_PAD, "kernel_shape": one_of(None, [3, 2])}

sample("Conv ms.FusedConv", IMAGE, reals(4, 2, 3, 2), reals(4), **WINDOW)
sample("Conv ms.FusedConv", reals(2, 4, 5), reals(6, 2, 3), group=2)
for name, parameters in [("Relu", None), ("Clip", [-0.5, 1.0]), ("LeakyRelu", [0.25])]:
    operands = IMAGE, reals(2, 2, 1, 1), reals(2), IMAGE
    sample("ms.FusedConv", *operands, activation=name, activation_params=parameters)
sample(
    "ConvTranspose",
    reals(1, 2, 3, 4),
    reals(2, 3, 3, 4),
    reals(3),
    output_padding=one_of(None, [1, 2]),
    output_shape=one_of(None, [6, 10], [8, 12]),
    **WINDOW | {"kernel_shape": one_of(None, [3, 4])},
)
sample("ConvTranspose", reals(2, 4, 5), reals(4, 3, 3), group=2)
ZERO = np.uint8(60)
sample("ConvInteger", octets(1, 2, 6, 7), octets(4, 2, 3, 2), ZERO, ZERO, **WINDOW)
sample("ConvInteger", octets(1, 4, 3, 3), octets(2, 2, 1, 1), group=2)
for x, weights, attributes in [
    (octets(1, 2, 6, 7), octets(4, 2, 3, 2), WINDOW),
    (octets(1, 4, 3, 3), octets(4, 2, 1, 1), {"group": 2}),
]:
    scale, bias = one_of(0.0113, positives(4) / 99), whole(-999, 999, 4, dtype="i4")
    sample("QLinearConv", x, 0.021, ZERO, weights, scale, ZERO, 0.07, ZERO, bias, **attributes)
sample("DeformConv", IMAGE, reals(4, 2, 3, 2), reals(1, 12, 4, 6), reals(4), reals(1, 6, 4, 6))
sample(
    "DeformConv",
    reals(1, 4, 6, 7),
    reals(4, 2, 3, 2),
    reals(1, 24, 3, 3),
    group=2,
    offset_group=2,
    kernel_shape=one_of(None, [3, 2]),
    strides=[2, 3],
    dilations=[2, 1],
    pads=[1, 0, 2, 1],
)
sample("Col2Im", reals(1, 12, 12), [5, 5], [3, 2])
sample(
    "Col2Im", reals(1, 12, 9), [6, 7], [3, 2], strides=[2, 3], dilations=[2, 1], pads=[1, 0, 2, 1]
)
sample(
    "CausalConvWithState",
    reals(2, 3, 5),
    reals(3, 1, 3),
    reals(3),
    reals(2, 3, 2),
    activation=one_of(None, "silu", "swish"),
    dilation=None,
)
sample("CausalConvWithState", reals(2, 3, 5), reals(3, 1, 3), dilation=one_of(None, 2))

POOL = {**WINDOW, "kernel_shape": one_of([3, 2], [1, 7]), "p": one_of(None, 1, 3)}
sample("AveragePool LpPool MaxPool", IMAGE, **POOL)
sample("AveragePool LpPool MaxPool", reals(2, 2, 6), kernel_shape=[3], strides=[2], pads=[1, 1])
sample("GlobalAveragePool GlobalLpPool GlobalMaxPool", one_of(IMAGE, reals(2, 3, 4)), p=POOL["p"])
sample(
    "MaxUnpool",
    reals(1, 1, 2, 2),
    np.int64([[[[0, 3], [5, 7]]]]),
    kernel_shape=one_of([2, 2], [3, 2]),
    strides=one_of([2, 2], None),
    pads=one_of(None, [1, 0, 0, 0]),
    output_shape=one_of(None, [1, 1, 5, 5]),
)

sample("MatMul", one_of(reals(2, 1, 3, 4), reals(4)), one_of(reals(3, 4, 2), reals(4), reals(4, 2)))
sample("Gemm", reals(4, 4), reals(4, 4), reals(4, 4))
sample("Gemm", reals(4, 4), reals(4, 4), one_of(reals(4), reals(4, 1), reals()), broadcast=1)
sample("Gemm", one_of(reals(2, 4, 4), reals(4)), reals(4, 4), reals(4), since=29)
sample("ms.FusedMatMul", reals(3, 3, 3), reals(3, 3, 3))
for name, parameters in [
    ("Tanh", {}),
    ("HardSigmoid", {"activation_alpha": 0.4, "activation_beta": 0.25}),
    ("Selu", {"activation_alpha": 0.4, "activation_gamma": 0.25}),
]:
    sample("ms.FusedGemm", reals(4, 4), reals(4, 4) / 2, reals(4), activation=name, **parameters)
sample("GroupedMatMul", reals(3, 4), reals(2, 4, 4), whole(0, 2, 3, 2), reals(2, 4))
sample(
    "Einsum",
    reals(2, 3, 3),
    reals(2, 3, 3),
    equation=one_of("bij,bjk->bik", "...ij, ...jk", "bZa,bAa", "bii,bjk->", "i...,i...->..."),
)
sample("MatMulInteger", octets(2, 3, 4), octets(4, 3), ZERO, one_of(ZERO, octets(3)))
sample("QLinearMatMul", octets(2, 3, 4), 0.021, ZERO, octets(4, 3), 0.0113, ZERO, 0.07, ZERO)
for bits in 2, 4, 8:
    sample(
        "ms.MatMulNBits",
        reals(3, 32),
        whole(0, 256, 4, 2, 2 * bits, dtype="u1"),
        reals(4, 2) / 2**bits,
        whole(0, 256, 4, 1 + bits // 8, dtype="u1"),
        None,
        reals(4),
        K=32,
        N=4,
        block_size=16,
        bits=None if bits == 4 else bits,
        accuracy_level=one_of(None, 1),
    )

for op, gates, activations in [("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3)]:
    for count, direction in [(1, one_of(None, "reverse")), (2, "bidirectional")]:
        # Two steps of a batch of two, so that either layout fits.
        state = reals(2, 2, 3) if count == 2 else None
        sample(
            op,
            reals(2, 2, 4),
            *(reals(count, gates * 3, width) / 4 for width in (4, 3)),
            reals(count, 6 * gates) / 4,
            sequence_lens=one_of(None, np.int32([2, 1])),
            initial_h=state,
            initial_c=state,
            P=reals(count, 9) if count == 2 else None,
            hidden_size=3,
            direction=direction,
            clip=one_of(None, 0.5),
        )
    sample(
        op,
        reals(2, 1, 4),
        *(reals(1, gates * 3, width) / 4 for width in (4, 3)),
        hidden_size=3,
        activations=["HardSigmoid", "LeakyRelu", "Softsign"][:activations],
        activation_alpha=one_of(None, [0.5, 0.25][:activations]),
        activation_beta=one_of(None, [0.25]),
    )

sample(
    "DFT",
    reals(2, 5, 6, 1),
    one_of(None, 4, 8),
    axis=one_of(None, 1, 2, -3),
    onesided=one_of(None, 1),
    inverse=None,
)
sample("DFT", reals(2, 5, 2), one_of(None, 9), inverse=one_of(1, None), onesided=one_of(None, 1))
sample("STFT", reals(2, 20, 1), one_of(4, 7), reals(8), 8)
sample("STFT", reals(1, 20, 2), 4, reals(8), onesided=0)
FLOATS = one_of(None, Type.DOUBLE, Type.FLOAT16)
sample("BlackmanWindow HammingWindow HannWindow", one_of(9, 4), output_datatype=FLOATS)
sample("MelWeightMatrix", 5, one_of(32, 33), 16000, 100.0, 7000.0, output_datatype=FLOATS)

HEADS = [reals(2, 4, 3, 8) / 2, reals(2, 2, 3, 8), reals(2, 2, 3, 4)]
VISIBLE = flags(3, 5) | (np.arange(5) == 0)
ATTENTION = {
    "scale": one_of(None, 0.75),
    "softcap": one_of(None, 0.5),
    "left_window_size": one_of(None, 1),
    "right_window_size": one_of(None, 1),
    "softmax_precision": one_of(None, Type.DOUBLE),
    "qk_matmul_output_mode": one_of(None, 1, 2, 3),
}
sample(
    "Attention",
    *HEADS,
    one_of(reals(3, 5), VISIBLE, reals(2, 1, 1, 5), None),
    reals(2, 2, 2, 8),
    reals(2, 2, 2, 4),
    **ATTENTION,
)
MERGED = [reals(2, 3, 16) / 2, reals(2, 3, 8), reals(2, 3, 8)]
sample(
    "Attention",
    *MERGED,
    outputs=1,
    q_num_heads=4,
    kv_num_heads=2,
    nonpad_kv_seqlen=one_of(None, [3, 2]),
    qk_matmul_output_mode=None,
)
sample(
    "RotaryEmbedding",
    one_of(reals(2, 3, 16), reals(2, 2, 3, 8)),
    *reals(2, 5, 2),
    whole(0, 5, 2, 3),
    num_heads=2,
    rotary_embedding_dim=4,
)
sample("RotaryEmbedding", reals(2, 2, 3, 8), *reals(2, 2, 3, 4))
for rule, decay, beta in [
    (None, -positives(2, 3, 2), positives(2, 3, 2) / 2),
    ("gated", -positives(2, 3, 8), None),
    ("delta", None, positives(2, 3, 1) / 2),
    ("linear", None, None),
]:
    sample(
        "LinearAttention",
        *(each / 2 for each in MERGED),
        reals(2, 2, 4, 4),
        decay,
        beta,
        q_num_heads=4,
        kv_num_heads=2,
        update_rule=rule,
        chunk_size=one_of(None, 2),
    )
sample(
    "LinearAttention",
    *(reals(2, 3, width) for width in (4, 4, 8)),
    q_num_heads=1,
    kv_num_heads=1,
    v_num_heads=2,
    update_rule="linear",
    since=29,
)

sample(
    "ms.RotaryEmbedding",
    reals(2, 3, 16),
    one_of(whole(0, 5, 2, 3), [1]),
    *reals(2, 5, 2),
    num_heads=2,
    rotary_embedding_dim=4,
    interleaved=one_of(None, 1),
    is_packed_batching=one_of(None, 0),
    scale=one_of(None, 1.0, 2.0),
)
MASKS = one_of(np.int32([[1, 1, 0], [1, 0, 1]]), np.int32([3, 2]), np.int32([3, 2, 1, 0]))
MASKING = {"num_heads": 2, "scale": one_of(None, 0.75), "mask_filter_value": one_of(None, -1.0)}
sample(
    "ms.Attention",
    MERGED[1],
    reals(8, 24) / 4,
    reals(24),
    MASKS,
    attention_bias=reals(2, 2, 3, 3),
    outputs=1,
    qkv_hidden_sizes=one_of(None, [4, 4, 16]),
    do_rotary=one_of(None, 1),
    rotary_embedding_dim=one_of(None, 32),
    past_present_share_buffer=one_of(None, 0),
    **MASKING,
)
sample(
    "ms.MultiHeadAttention",
    *reals(3, 2, 3, 8),
    reals(24),
    MASKS,
    reals(1, 2, 3, 3),
    outputs=1,
    **MASKING,
)
sample(
    "ms.GroupQueryAttention",
    *(reals(1, 2, width) for width in (32, 16, 16)),
    *reals(2, 1, 1, 3, 16),
    np.int32([4]),
    np.int32(5),
    *reals(2, 8, 8) / 2,
    outputs=3,
    num_heads=2,
    kv_num_heads=1,
    do_rotary=one_of(1, None),
    rotary_interleaved=one_of(None, 1),
    scale=one_of(None, 0.75),
    softcap=one_of(None, 0.5),
    local_window_size=one_of(None, 2),
    smooth_softmax=one_of(None, 0, 1),
    k_quant_type=one_of(None, "PER_TENSOR"),
    v_quant_type=one_of(None, "PER_TENSOR"),
    kv_cache_bit_width=one_of(None, 0),
    q_norm_epsilon=one_of(None, 0.5),
    k_norm_epsilon=one_of(None, 0.5),
)
sample(
    "ms.EmbedLayerNormalization",
    *(whole(0, end, 2, 3, dtype="i4") for end in (9, 2)),
    *(reals(rows, 8) for rows in (9, 7, 2)),
    *reals(2, 8),
    np.int32([[1, 1, 0], [1, 0, 0]]),
    whole(0, 7, 2, 3, dtype="i4"),
    mask_index_type=one_of(None, 1),
)
