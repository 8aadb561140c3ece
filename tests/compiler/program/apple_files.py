# SPDX-License-Identifier: MIT
"""Puts a decoded program from Apple's compiler into each container that such programs come in.

A `trial` is the reference data's own view of a case: its tasks, tensors, inputs and result.
`whole` is its .anec file, with the long header.
"""

import re
import struct

PAGE = 0x4000
FIRST_ADDRESS = 0x30000000
SCRATCH_BAR, FIRST_IO_BAR = 3, 4
SHORT_HEADER, LONG_HEADER = 0x800, 0x1000
SIZES_OFFSET, SHAPES_OFFSET, SHAPE_BYTES = 0x28, 0xA8, 48


def rounded_up(size, unit):
    return -(-size // unit) * unit


def with_short_header(whole):
    return whole[:SHORT_HEADER] + whole[LONG_HEADER:]


def with_small_units(whole, trial):
    """Buffer sizes count 512 bytes."""
    whole = bytearray(whole)
    (scratch_pages,) = struct.unpack_from("<I", whole, SIZES_OFFSET + 4 * SCRATCH_BAR)
    sizes = [len(whole) - LONG_HEADER, 0, 0, scratch_pages * PAGE]
    sizes += [n * c * plane_stride for n, c, _, _, plane_stride, _ in trial.surfaces()]
    units = [rounded_up(size, 512) // 512 for size in sizes]
    struct.pack_into(f"<{len(units)}I", whole, SIZES_OFFSET, *units)
    return bytes(whole)


def with_apples_bars(whole, trial):
    """The header puts the output first, while the tasks keep Apple's numbering of the BARs."""
    tasks = trial.case.stream()
    return whole[:LONG_HEADER] + tasks + whole[LONG_HEADER + len(tasks) :]


def described_by_channel(whole, trial):
    """Apple's tasks number the tensors by their sorted names, and now the header does too."""
    moved = bytearray(whole)
    order = [trial.output, *trial.names]
    for port, name in enumerate(order, FIRST_IO_BAR):
        channel = FIRST_IO_BAR + sorted(order).index(name)
        for start, size in [(SIZES_OFFSET, 4), (SHAPES_OFFSET, SHAPE_BYTES)]:
            entry = whole[start + size * port :][:size]
            moved[start + size * channel : start + size * (channel + 1)] = entry
    return bytes(moved)


def with_padding(whole):
    """The payload is whole pages, as Apple's segment is."""
    size = rounded_up(len(whole) - LONG_HEADER, PAGE)
    return (struct.pack("<Q", size) + whole[8:]).ljust(LONG_HEADER + size, b"\0")


def command(kind, size, *fields):
    """A load command. Each field is an offset, a format and its values."""
    body = bytearray(rounded_up(size, 8))
    for offset, layout, *values in [(0, "II", kind, len(body)), *fields]:
        struct.pack_into(f"<{layout}", body, offset, *values)
    return bytes(body)


def segment(name, address, size, *sections):
    """Each section is a name, an address, a size and an offset in the file."""
    headers = [
        (72 + 80 * index, "16s16sQQI", section, name, *place)
        for index, (section, *place) in enumerate(sections)
    ]
    fields = (8, "16sQQ", name, address, rounded_up(size, PAGE)), (64, "I", len(sections))
    return command(0x19, 72 + 80 * len(sections), *fields, *headers)


def port(name, address):
    return command(0x40, 0x28, (8, "IIQ", 0x18, 0, address), (0x18, "16s", name))


def tensor(name, is_input, description):
    n, c, h, w, *strides, size = map(int, re.findall(r"\d+", description))
    names = 0x10 + 4 * 0x34A
    return command(
        4,
        names + 64,
        (0x08, "4I", 3, 0x34A, 3, 1 if is_input else 2),
        (0x20, "6I", names, 5, n, c, h, w),
        (0x50, "4Q", *strides),
        (0x7C, "IQ", names + 32, size),
        (names, "32s32s", name if is_input else name + b"@output", name),
    )


def as_compiler_9_hwx(trial):
    """The later load commands, with the tasks last in the address space, at Apple's addresses."""
    case = trial.case
    addresses = [int(word, 16) for word in re.findall(r"\b\w{8}\b", case.facts["addresses"][0])]
    text, constants, *buffers = addresses
    tasks, weights = case.stream(), case.constants()
    contents = tasks.ljust(constants - text, b"\0") + weights
    start = 2 * PAGE

    commands = [segment(b"__PAGEZERO", 0, PAGE)]
    bars = [text, constants, 0, 0, *buffers]
    if scratch := buffers[0] - FIRST_ADDRESS:
        bars[SCRATCH_BAR] = FIRST_ADDRESS
        commands += [segment(b"__DATA", FIRST_ADDRESS, scratch, (b"__bss", bars[3], scratch, 0))]
    names = sorted([*trial.names, trial.output])
    for name, address, end in zip(names, buffers, [*buffers[1:], text], strict=True):
        section = b"__data" if name == trial.output else b"__const", address, end - address, 0
        commands += [segment(b"__FVMLIB", address, end - address, section)]
    sections = [
        (b"__text", text, len(tasks), start),
        (b"__const", constants, len(weights), start + constants - text),
    ]
    commands += [segment(b"__TEXT", text, len(contents), *sections)]
    commands += [port(name.encode(), at) for name, at in zip(names, buffers, strict=True)]
    first_task = 0x810, "QII", text, case.tasks[0].size // 4 - 1, len(case.tasks)
    commands += [command(4, 0x880, (8, f"II{len(bars)}Q", 1, 0x21A, *bars), first_task)]
    for name, description in zip(trial.names, case.facts["input"], strict=True):
        commands += [tensor(name.encode(), True, description)]
    commands += [tensor(trial.output.encode(), False, case.facts["output"][0])]

    listed = b"".join(commands)
    header = struct.pack("<8I", 0xBEEFFACE, 0x80, 4, 2, len(commands), len(listed), 0x200000, 0)
    return (header + listed).ljust(start, b"\0") + contents
