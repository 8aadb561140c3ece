# SPDX-License-Identifier: MIT
"""Changes to .anep files."""

import ctypes
import struct

PAGE = 16384


def edit_manifest(program, edit):
    """The edit must keep the length. Both checksums over it are made right again."""
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    contents = bytearray(program.read_bytes())
    kind, _, start, size = struct.unpack_from("<IIQQ", contents, 40)
    edited = edit(bytes(contents[start : start + size]))
    assert (kind, len(edited)) == (1, size)
    contents[start : start + size] = edited
    for at, first, end in [(64, start, start + size + -size % PAGE), (8, 16, PAGE)]:
        struct.pack_into("<Q", contents, at, xxh3(bytes(contents[first:end]), end - first))
    program.write_bytes(contents)
