# SPDX-License-Identifier: MIT
"""The validator accepts what Apple's compiler emits, and bounds it within Apple's own buffers."""

import re
import runpy
import struct
import subprocess

from support.paths import BUILD

CONSTANTS_BAR, SCRATCH_BAR, FIRST_IO_BAR = 1, 3, 4


def validate(name, stream, first_task_bytes, task_count):
    """The extent of each BAR in use, and the set of those written."""
    command = [BUILD / "tests/kernel/validate-stream", str(first_task_bytes), str(task_count)]
    done = subprocess.run(command, input=stream, capture_output=True, check=False)
    assert done.returncode == 0, f"{name}: {done.stdout.decode()}"
    # The legacy submit puts BAR 1 here, and a binding must be aligned to 64 bytes.
    assert (len(stream) + 15) // 16 * 16 % 64 == 0, name
    rows = [tuple(map(int, line.split())) for line in done.stdout.splitlines()]
    return {bar: extent for bar, extent, _ in rows}, {bar for bar, _, written in rows if written}


def test_decoded_programs(shared):
    folder = shared / "apple-programs"
    read_case = runpy.run_path(str(folder / "cases.py"))["read"]
    paths = sorted(folder.glob("cases/*.case"))
    assert paths
    for path in paths:
        case = read_case(path)
        extents, written = validate(path.name, case.stream(), case.tasks[0].size, len(case.tasks))

        def surface_bytes(line):
            batch, stride = re.match(r"shape (\d+) .* strides (\d+)", line).groups()
            return int(batch) * int(stride)

        (output_bar,) = written - {SCRATCH_BAR}
        assert extents[output_bar] <= surface_bytes(case.facts["output"][0]), path.name
        input_bars = sorted(bar for bar in extents if bar >= FIRST_IO_BAR and bar != output_bar)
        for bar, line in zip(input_bars, case.facts["input"], strict=True):
            assert extents[bar] <= surface_bytes(line), path.name
        constant_bytes = int(case.facts["constants"][0].split()[1])
        assert extents.get(CONSTANTS_BAR, 0) <= constant_bytes, path.name


def load_commands(data):
    offset = 0x20
    for _ in range(struct.unpack_from("<I", data, 0x10)[0]):
        kind, size = struct.unpack_from("<II", data, offset)
        yield kind, data[offset : offset + size]
        offset += size


def test_whole_files(shared):
    paths = sorted(shared.glob("apple-programs/hwx/*.hwx"))
    assert paths
    for path in paths:
        data = path.read_bytes()
        sections = {}
        for kind, command in load_commands(data):
            if kind == 0x19:
                for start in range(72, len(command), 80):
                    address, size, offset = struct.unpack_from("<QQI", command, start + 32)
                    sections[address] = offset, size
            elif kind == 4 and command[8] == 1:
                bars = struct.unpack_from("<32Q", command, 0x10)
                last_word, task_count = struct.unpack_from("<II", command, 0x818)

        offset, size = sections[bars[0]]
        stream = data[offset : offset + size]
        extents, written = validate(path.name, stream, 4 * (last_word + 1), task_count)
        assert written == {FIRST_IO_BAR}, path.name
        for bar, extent in extents.items():
            # These files leave the last row's padding out of a section's size.
            assert extent < sections[bars[bar]][1] + 64, f"{path.name}: BAR {bar}"
