# SPDX-License-Identifier: MIT
"""Whose result counts for a sampled node. Where the judges differ, the specification decides."""

from dataclasses import replace

import numpy as np
from judges import Results, verdicts
from schemas import Node

RECURRENT = {"GRU", "LSTM", "RNN"}
POOLS = {"AveragePool", "LpPool", "MaxPool"}
# What opset 7 dropped, with no change in the result of a node that has one output.
DROPPED = ["broadcast", "is_test", "output_sequence"]


def restated(node: Node) -> Node:
    """The same node in a form that ONNX Runtime has a kernel for."""
    op, values = node.version.op, node.values
    if op in RECURRENT:
        node = node.changed({"hidden_size": values[2].shape[2]})
    if op == "Attention" and values.get("is_causal") and np.ndim(values.get(3)) == 4:
        # The reference takes the causal mask's size from this one's, which may be broadcast.
        rows = np.ones((values[0].shape[-2], 1), values[3].dtype)
        node = node.changed({3: values[3] * rows})
    if node.version.schema.deprecated and op in ("Scatter", "Upsample"):
        return replace(node, opset=node.opset - 1)
    if node.opset > 6:
        return node
    if values.get("broadcast") and "axis" in values:
        after = np.ndim(values[0]) - values["axis"] - np.ndim(values[1])
        node = node.changed({1: values[1][(..., *[None] * after)], "axis": None})
    if op == "BatchNormalization":
        node = node.changed({"spatial": None})
    return replace(node, opset=7).changed(dict.fromkeys(DROPPED))


def has_odd_padding(node: Node) -> bool:
    """A window that holds only padding, or SAME padding that comes out negative."""
    values = node.values
    kernel = np.array(values["kernel_shape"])
    if "pads" in values:
        return bool(np.any(np.reshape(values["pads"], (2, -1)) >= kernel))
    last_step = (np.array(values[0].shape[2:]) - 1) % values.get("strides", 1) + 1
    return values.get("auto_pad", "").startswith("SAME") and bool(np.any(kernel < last_step))


def runtime_errs(node: Node) -> bool:
    op, values = node.version.op, node.values
    if op in POOLS:  # With auto_pad, the output's size depends on neither of these.
        padding = values.get("auto_pad", "NOTSET")
        return (padding.startswith("SAME") and "dilations" in values) or (
            padding == "VALID" and bool(values.get("ceil_mode"))
        )
    match op:
        case "AffineGrid":  # An axis of one position is at -1.
            return bool(values.get("align_corners")) and 1 in values[1][2:]
        case "Attention":  # A hidden score is -inf, not the lowest float.
            hides = values.get("is_causal") or np.asarray(values.get(3, 0)).dtype == bool
            return values.get("qk_matmul_output_mode") == 2 and bool(hides)
        case "Resize":  # With a policy, it passes over negative axes.
            keeps_aspect = values.get("keep_aspect_ratio_policy", "stretch") != "stretch"
            return keeps_aspect and min(values.get("axes", [0])) < 0
    return False


def reference_errs(node: Node) -> bool:
    op, values = node.version.op, node.values
    newest_meaning_since = {"Hardmax": 13, "LogSoftmax": 13, "Softmax": 13, "RoiAlign": 16}
    if node.opset < newest_meaning_since.get(op, 0):
        return True
    if op in POOLS and has_odd_padding(node):
        return True
    match op:
        case "Attention":  # In mode 0 the fourth output comes before the softcap.
            return "softcap" in values
        case "AveragePool":  # What ceil_mode adds is no padding, and does not count.
            return bool(values.get("ceil_mode") and values.get("count_include_pad"))
        case "BatchNormalization":  # A node with one output does not train.
            return node.opset < 14
        case "ConvTranspose":  # The output's shape decides the padding.
            return "output_shape" in values and bool({"pads", "auto_pad"} & values.keys())
        case "GridSample":  # Each of a cubic's taps is clamped, not the position.
            return "cubic" in values.get("mode", "") and values.get("padding_mode") == "border"
        case "GRU" | "LSTM" | "RNN":  # It ignores these, and the lengths of the sequences.
            return bool({"activations", "clip", "input_forget", 4} & values.keys())
        case "MaxPool":  # It misjudges that padding, and the indices with no stride.
            return values.get("auto_pad") == "SAME_LOWER" or "strides" not in values
        case "OneHot":  # Indices and the depth are cast to integers first.
            return any(np.asarray(values[i]).dtype.kind == "f" for i in (0, 1))
        case "SequenceInsert":  # The position may be the length.
            return values.get(2) == len(values[0])
        case "Slice":  # Going backwards, a start is clamped to 0, not to -1.
            return np.min(values.get(4, 0)) < 0 and np.min(values[1]) < -4
    return False


def expectations(node: Node) -> dict[str, Results]:
    found = verdicts(*restated(node).build())
    if runtime_errs(node):
        found.pop("runtime", None)
    if reference_errs(node):
        found.pop("reference", None)
    return found
