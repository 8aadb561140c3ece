# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Writes the C headers, which the kernel, the mock and the compiler all include."""

from collections.abc import Iterator

from description import PLAIN_TYPES, Block, Description, Field

PREAMBLE = """\
/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Generated from the descriptions in kernel/registers. Do not edit. */
"""

BIT_ACCESS = """
/* Returns the field of @width bits that starts @position bits into its block, from its @word. */
static inline __u32 ane_bits_get(__u32 word, __u32 position, __u32 width)
{
	return (word >> position % 32) & (~0u >> (32 - width));
}

static inline __u32 ane_bits_set(__u32 word, __u32 position, __u32 width, __u32 value)
{
	__u32 mask = (~0u >> (32 - width)) << position % 32;

	return (word & ~mask) | ((value << position % 32) & mask);
}
"""

FIELD_TYPES = """
struct ane_enumerator {
	const char *name; /* NULL ends a list */
	__u32 value;
};

enum ane_field_type { ANE_FIELD_UINT, ANE_FIELD_HEX, ANE_FIELD_BYTES, ANE_FIELD_FP16,
		      ANE_FIELD_FP32, ANE_FIELD_ENUM };

struct ane_field {
	const char *name;
	const char *evidence;
	enum ane_field_type type;
	const struct ane_enumerator *enumerators;
	__u32 position, width, count, step, scale, minus_one;
};

struct ane_block {
	const char *name;
	const struct ane_field *fields;
	__u32 field_count, words;
	__u32 first_word; /* in the array of all datapath words */
	__u32 (*explained)(__u32 word);
};

/* The natural value of one element of @field, from the @words of its block. */
static inline __u32 ane_field_value(const struct ane_field *field, __u32 index, const __u32 *words)
{
	__u32 position = field->position + index * field->step;

	return (ane_bits_get(words[position / 32], position, field->width) << field->scale) +
	       field->minus_one;
}
"""


def function(signature: str, body: list[str]) -> str:
    return f"\nstatic inline {signature}\n{{\n" + "".join(f"\t{line}\n" for line in body) + "}\n"


def accessors(block: Block, field: Field) -> Iterator[str]:
    """NAME_REG is the field's byte address; get and set work on that one register's value."""
    name = f"ane_{block.name}_{field.name}"
    array = field.count > 1
    position = f"{field.position} + (i) * {field.step}" if array else f"{field.position}"
    index = ", __u32 i" if array else ""
    address = f"({block.address or 0:#x} + ({position}) / 32 * 4)"
    largest = (((1 << field.width) - 1) << field.scale) + field.minus_one
    yield f"\n#define {name.upper()}_REG{'(i)' if array else ''} {address}\n"
    # An enumerated field has no limit, which could hide its enumerator named `max`.
    if field.type in PLAIN_TYPES:
        yield f"#define {name.upper()}_MAX {largest:#x}u\n"
    place = f"word, {position}, {field.width}"
    bias = int(field.minus_one)
    yield function(
        f"__u32 {name}_get(__u32 word{index})",
        [f"return (ane_bits_get({place}) << {field.scale}) + {bias};"],
    )
    yield function(
        f"__u32 {name}_set(__u32 word{index}, __u32 value)",
        [f"return ane_bits_set({place}, (value - {bias}) >> {field.scale});"],
    )


def for_each_element(block: Block, statements: list[str]) -> list[str]:
    """Repeats the statements for each field, in a loop for an array."""
    lines = []
    for field in block.fields:
        array = field.count > 1
        word = f"({field.position} + i * {field.step}) / 32" if array else f"{field.position // 32}"
        names = {
            "label": f"{block.name}.{field.name}",
            "access": f"ane_{block.name}_{field.name}",
            "member": f"fields->{field.name}" + "[i]" * array,
            "word": f"words[{word}]",
            "index": ", i" * array,
        }
        body = [statement.format(**names) for statement in statements]
        if array:
            body = [f"for (__u32 i = 0; i < {field.count}; i++) {{", *(f"\t{s}" for s in body), "}"]
        lines += body
    return lines


def block_definitions(block: Block) -> Iterator[str]:
    name = f"ane_{block.name}"
    yield f"\n/* {block.title} */\n\n#define {name.upper()}_WORDS {block.words}\n"
    for suffix, value in (("ADDRESS", block.address), ("STRIDE", block.stride)):
        if value is not None:
            yield f"#define {name.upper()}_{suffix} {value:#x}\n"
    yield f"\nstruct {name} {{\n"
    for field in block.fields:
        yield f"\t__u32 {field.name}{f'[{field.count}]' * (field.count > 1)};\n"
    yield "};\n"
    for field in block.fields:
        yield from accessors(block, field)
    yield function(
        f"void {name}_unpack(struct {name} *fields, const __u32 *words)",
        for_each_element(block, ["{member} = {access}_get({word}{index});"]),
    )
    pack = [
        "{word} = {access}_set({word}{index}, {member});",
        "if ({access}_get({word}{index}) != {member})",
        '\treturn "{label}";',
    ]
    yield "\n/* Returns NULL, or the name of a field whose value does not fit. */"
    yield function(
        f"const char *{name}_pack(const struct {name} *fields, __u32 *words)",
        [
            f"for (__u32 i = 0; i < {block.words}; i++)",
            "\twords[i] = 0;",
            *for_each_element(block, pack),
            "return NULL;",
        ],
    )
    masks = ", ".join(f"{mask:#x}" for mask in block.explained_bits())
    yield "\n/* The bits of the block's word number @word that some field explains. */"
    yield function(
        f"__u32 {name}_explained(__u32 word)",
        [f"static const __u32 masks[] = {{ {masks} }};", "return masks[word];"],
    )


def datapath_definitions(blocks: list[Block]) -> Iterator[str]:
    yield "\n/* All the registers that a task may write, as one array of words. */\n\n"
    first = 0
    for block in blocks:
        yield f"#define ANE_{block.name.upper()}_FIRST_WORD {first}\n"
        first += block.words
    yield f"#define ANE_DATAPATH_WORDS {first}\n\nstruct ane_datapath {{\n"
    yield "".join(f"\tstruct ane_{block.name} {block.name};\n" for block in blocks) + "};\n"

    def each(*lines: str) -> list[str]:
        return [
            line.format(name=block.name, macro=f"ANE_{block.name.upper()}")
            for block in blocks
            for line in lines
        ]

    yield "\n/* The index in that array of the register at @address, or -1 if there is none. */"
    yield function(
        "int ane_datapath_index(__u32 address)",
        [
            *each(
                "if (address % 4 == 0 && (address - {macro}_ADDRESS) / 4 < {macro}_WORDS)",
                "\treturn {macro}_FIRST_WORD + (address - {macro}_ADDRESS) / 4;",
            ),
            "return -1;",
        ],
    )
    yield function(
        "__u32 ane_datapath_explained(__u32 index)",
        [
            *each(
                "if (index - {macro}_FIRST_WORD < {macro}_WORDS)",
                "\treturn ane_{name}_explained(index - {macro}_FIRST_WORD);",
            ),
            "return 0;",
        ],
    )
    yield function(
        "void ane_datapath_unpack(struct ane_datapath *fields, const __u32 *words)",
        each("ane_{name}_unpack(&fields->{name}, words + {macro}_FIRST_WORD);"),
    )
    yield function(
        "const char *ane_datapath_pack(const struct ane_datapath *fields, __u32 *words)",
        [
            "const char *misfit = NULL;",
            *each(
                "if (!misfit)",
                "\tmisfit = ane_{name}_pack(&fields->{name}, words + {macro}_FIRST_WORD);",
            ),
            "return misfit;",
        ],
    )


def guarded(guard: str, parts: list[str]) -> str:
    # C++ includes these headers too, and C has no nullptr.
    lint = "/* NOLINT{}(modernize-use-nullptr) */\n"
    body = "".join([lint.format("BEGIN"), *parts, lint.format("END")])
    return f"{PREAMBLE}#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n"


def registers_header(description: Description) -> str:
    """Addresses, accessors, and a structure with its packer and unpacker for each block."""
    parts = [
        "#include <linux/types.h>\n#ifdef __KERNEL__\n#include <linux/stddef.h>\n",
        "#else\n#include <stddef.h>\n#endif\n\n",
    ]
    for name, (value, note) in description.constants.items():
        parts.append(f"#define ANE_{name.upper()} {value} /* {note} */\n")
    for name, members in description.enums.items():
        lines = (f"\tANE_{name.upper()}_{key.upper()} = {n},\n" for key, n in members.items())
        parts.append(f"\nenum ane_{name}_value {{\n{''.join(lines)}}};\n")
    parts.append(BIT_ACCESS)
    for block in description.blocks:
        parts += block_definitions(block)
    parts += datapath_definitions(description.datapath)
    return guarded("ANE_REGS_H", parts)


def field_row(field: Field, description: Description) -> str:
    enum = field.type in description.enums
    kind = f"ENUM, ane_{field.type}_names" if enum else f"{field.type.upper()}, NULL"
    layout = (field.position, field.width, field.count, field.step, field.scale, field.minus_one)
    numbers = ", ".join(str(int(number)) for number in layout)
    return f'\t{{ "{field.name}", "{field.evidence}", ANE_FIELD_{kind}, {numbers} }},\n'


def fields_header(description: Description) -> str:
    """Tables that name every field, for printing."""
    parts = ['#include "ane_regs.h"\n', FIELD_TYPES]
    for name, members in description.enums.items():
        rows = "".join(f'{{ "{key}", {value} }}, ' for key, value in members.items())
        rows += "{ NULL, 0 }"
        parts.append(f"\nstatic const struct ane_enumerator ane_{name}_names[] = {{ {rows} }};\n")
    for block in description.blocks:
        name = f"ane_{block.name}"
        rows = "".join(field_row(field, description) for field in block.fields)
        first = f"{name.upper()}_FIRST_WORD" if block.datapath else "0"
        parts.append(
            f"\nstatic const struct ane_field {name}_fields[] = {{\n{rows}}};\n"
            f'static const struct ane_block {name}_block = {{ "{block.name}", {name}_fields, '
            f"{len(block.fields)}, {block.words}, {first}, {name}_explained }};\n"
        )
    blocks = ", ".join(f"&ane_{block.name}_block" for block in description.datapath)
    parts.append(
        f"\nstatic const struct ane_block *const ane_datapath_blocks[] = {{ {blocks} }};\n"
    )
    return guarded("ANE_FIELDS_H", parts)
