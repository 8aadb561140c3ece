# SPDX-License-Identifier: MIT
"""A program built against any release's headers keeps working."""

import shutil

import pytest

from promises.interface import (
    HEADER_FOLDERS,
    breaks,
    header_facts,
    output_of,
    present_facts,
    recorded_facts,
)
from support.paths import ROOT

LIBRARY = "libane/include/ane/ane.h"
UAPI = "kernel/uapi/drm/ane_accel.h"
LAST_OPTION = "/**< From -3 to 4. Above 0 needs CAP_SYS_NICE. */"


@pytest.fixture(scope="module")
def present():
    return present_facts()


def test_nothing_recorded_has_changed(present):
    assert breaks(recorded_facts(), present) == []


def test_everything_is_recorded(present):
    assert present == recorded_facts(), "run tests/promises/record"


def test_the_uapi_has_no_hidden_padding_and_no_member_of_varying_size(present):
    flags = output_of("pkg-config", "--cflags", "libdrm").replace("-I", "-isystem ").split()
    output_of("gcc", *flags, "-fsyntax-only", "-Werror=padded", "-xc", ROOT / UAPI)
    types = {text.split()[0] for key, text in present.items() if key.startswith("member drm_")}
    assert {name.partition("[")[0] for name in types} <= {"struct", "__u32", "__s32", "__u64"}


@pytest.mark.parametrize(
    ("header", "old", "new", "complaint"),
    [
        (LIBRARY, LAST_OPTION, "int64_t more;", None),
        (LIBRARY, "int64_t priority;", "int64_t more, priority;", "ane_instance_options.priority"),
        (LIBRARY, "int64_t priority;", "double priority;", "ane_instance_options.priority"),
        (LIBRARY, "ANE_TYPE_BOOL = 9", "ANE_TYPE_BOOL = 8", "ANE_TYPE_BOOL"),
        (LIBRARY, "int64_t timeout_ns", "int timeout_ns", "ane_fence_wait"),
        (LIBRARY, "ane_type_name(", "ane_name_of_type(", "ane_type_name"),
        (UAPI, "ALIGNMENT\t64", "ALIGNMENT\t128", "DRM_ANE_BINDING_ALIGNMENT"),
        (UAPI, "(WR, QUERY,", "(W, QUERY,", "DRM_IOCTL_ANE_QUERY"),
        (UAPI, "struct drm_ane_query {", "struct drm_ane_query { __u64 more;", "drm_ane_query."),
    ],
)
def test_the_check_tells_a_break_from_an_addition(tmp_path, present, header, old, new, complaint):
    for folder in HEADER_FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    text = (ROOT / header).read_text()
    assert old in text
    (tmp_path / header).write_text(text.replace(old, new))
    symbols = {key: fact for key, fact in present.items() if key.startswith(("symbol", "soname"))}
    found = "\n".join(breaks(present, header_facts(tmp_path) | symbols))
    assert complaint in found if complaint else found == ""
