# SPDX-License-Identifier: MIT
"""The binary interfaces as a list of facts, and the changes to it that break a program.

The facts come from the headers and the symbol tables. abidiff would need a second build with
debugging information, and sees no macro.
"""

import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.paths import BUILD, ROOT

Facts = dict[str, str]

RECORD = Path(__file__).with_name("interface.txt")
LIBRARIES = ["libane.so", "libane-compiler.so"]
HEADER_FOLDERS = ["libane/include", "libane/legacy/include", "kernel/uapi"]
# The earlier stack's ioctls have a header of the same name; ours restates them.
HEADERS = ["ane/ane.h", "ane/compiler.h", "ane/loop.h", "ane.h", "drm/ane_accel.h"]
OUR_NAME = re.compile(r"(__|drm_|DRM_|DRM_IOCTL_)?(ane|ANE)(_|c?$)")


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def symbol_facts() -> Facts:
    facts = {}
    for library in LIBRARIES:
        listing = output_of("nm", "--dynamic", "--defined-only", BUILD / "libane" / library)
        versions = dict(re.findall(r" (\w+)@@(\S+)", listing))
        facts |= {f"symbol {name}": f"{library} {node}" for name, node in versions.items()}
        facts |= {f"symbols in {node}": str(n) for node, n in Counter(versions.values()).items()}
        (soname,) = re.findall(
            r"soname: \[(.*)]", output_of("readelf", "-d", BUILD / "libane" / library)
        )
        facts[f"soname of {library}"] = soname
    return facts


def questions(declaration: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each fact's key and text, and a C expression for the number that ends it, if there is one."""
    kind, name = declaration["kind"], declaration.get("name", "")
    parts = declaration.get("inner", [])
    if kind == "EnumDecl":
        for part in parts:
            if OUR_NAME.match(part.get("name", "")):
                yield f"constant {part['name']}", "", part["name"]
    elif not OUR_NAME.match(name):
        return
    elif kind == "RecordDecl" and declaration.get("completeDefinition"):
        record = f"{declaration['tagUsed']} {name}"
        yield f"size {name}", "", f"sizeof({record})"
        for part in parts:
            if part["kind"] == "FieldDecl":
                offset = f"__builtin_offsetof({record}, {part['name']})"
                yield f"member {name}.{part['name']}", f"{part['type']['qualType']} at ", offset
    elif kind == "TypedefDecl" and declaration["type"]["qualType"] != f"struct {name}":
        yield f"type {name}", declaration["type"]["qualType"], ""
    elif kind == "FunctionDecl":
        yield f"function {name}", declaration["type"]["qualType"], ""


def macro_questions(definitions: str) -> Iterator[tuple[str, str, str]]:
    for name, body in re.findall(r"^#define (\w+) (.+)", definitions, re.MULTILINE):
        if name.startswith("DRM_IOCTL_ANE_"):
            # The number holds the structure's size, which may grow.
            yield f"ioctl {name}", "", f"{name} & ~IOCSIZE_MASK"
            yield f"argument of {name}", f"drm_ane_{body.rstrip(')').split()[-1]}", ""
        elif OUR_NAME.match(name) and "__attribute__" not in body:
            yield f"constant {name}", "", name


def header_facts(root: Path = ROOT) -> Facts:
    """They are the same on x86-64 and arm64."""
    clang = ["clang", *(f"-I{root / folder}" for folder in HEADER_FOLDERS)]
    clang += output_of("pkg-config", "--cflags", "libdrm").split()
    includes = "".join(f"#include <{header}>\n" for header in [*HEADERS, "stdio.h"])
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "probe.c"), Path(folder, "probe")
        source.write_text(includes)
        tree = json.loads(output_of(*clang, "-fsyntax-only", "-Xclang", "-ast-dump=json", source))
        asked = [question for declaration in tree["inner"] for question in questions(declaration)]
        asked += macro_questions(output_of(*clang, "-E", "-dM", source))
        prints = "".join(
            f'printf("%lld\\n", (long long)({number}));' if number else 'puts("");'
            for _, _, number in asked
        )
        source.write_text(f"{includes}int main(void) {{ {prints} }}\n")
        output_of(*clang, source, "-o", program)
        answers = output_of(program).splitlines()
    return {key: text + answer for (key, text, _), answer in zip(asked, answers, strict=True)}


def present_facts() -> Facts:
    return header_facts() | symbol_facts()


def recorded_facts() -> Facts:
    lines = [line for line in RECORD.read_text().splitlines() if not line.startswith("#")]
    return dict(line.split(" = ") for line in lines)


def may_grow(structure: str, facts: Facts) -> bool:
    """Whether its caller says how large it is."""
    if structure.startswith("drm_"):
        return "legacy" not in structure and structure != "drm_ane_array"
    return facts.get(f"member {structure}.size") == "size_t at 0"


def breaks(recorded: Facts, present: Facts) -> list[str]:
    found = []
    for key, was in recorded.items():
        now = present.get(key)
        kind, _, name = key.partition(" ")
        grew = kind == "size" and now and int(now) > int(was) and may_grow(name, recorded)
        if now != was and not grew:
            found.append(f"{key} was {was}, and is {now or 'gone'}")
    for key in sorted(present.keys() - recorded.keys()):
        member = re.fullmatch(r"member (\w+)\.\w+", key)
        if member and int(present[key].split()[-1]) < int(recorded.get(f"size {member[1]}", 0)):
            found.append(f"{key} lies in bytes that existing programs do not set")
    return found
