# SPDX-License-Identifier: MIT
"""Whose result counts for a sampled node. Where the judges differ, the specification decides."""

from dataclasses import replace

import numpy as np
from judges import Results, verdicts
from schemas import Node

RECURRENT = {"GRU", "LSTM", "RNN"}
# What opset 7 dropped, with no change in the result of a node that has one output.
DROPPED = ["broadcast", "is_test", "output_sequence"]


def restated(node: Node) -> Node:
    """The same node in a form that ONNX Runtime has a kernel for."""
    op, values = node.version.op, node.values
    if op in RECURRENT:
        node = node.changed({"hidden_size": values[2].shape[2]})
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


def reference_errs(node: Node) -> bool:
    op, values = node.version.op, node.values
    newest_meaning_since = {"Hardmax": 13, "LogSoftmax": 13, "Softmax": 13, "RoiAlign": 16}
    if node.opset < newest_meaning_since.get(op, 0):
        return True
    match op:
        case "Attention":  # In mode 0 the fourth output comes before the softcap.
            return "softcap" in values
        case "BatchNormalization":  # A node with one output does not train.
            return node.opset < 14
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
    if reference_errs(node):
        found.pop("reference", None)
    return found
