# SPDX-License-Identifier: MIT
"""The manual pages and completions, against the commands' own --help."""

import re
import shlex
import sys

import pytest
from private_system import run

from support.paths import BUILD, ROOT

COMMANDS = ["ane-compile", "ane-dump", "ane-run", "ane-selftest"]
BUILT = BUILD / "tools/packaging"

BASH = """
    source /usr/share/bash-completion/bash_completion
    source "$1"
    # As readline does, make each = a word of its own.
    COMP_LINE=$2 COMP_POINT=${#2}
    read -ra COMP_WORDS <<<"${2//=/ = }"
    [[ $2 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    $(complete -p "${COMP_WORDS[0]}" | cut -d' ' -f3) 2>/dev/null
    printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh completes only at a terminal. This types the line and Tab, and prints what was offered.
ZSH = r"""
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
    zpty -w shell 'compadd() {
        local -a found
        (( $@[(I)-[ODA]] )) || { builtin compadd -O found "$@"; print -l -- $found >>../offered }
        builtin compadd "$@"
    }; comppostfuncs=(exit)'
    zpty -w -n shell "$2"$'\t'
    zpty -r shell >/dev/null
    cat ../offered
"""


def offered(shell, line, directory):
    """What the shell offers for the last word, without what comes before an = in it."""
    command = line.split()[0]
    if shell == "bash":
        words = ["bash", "-c", BASH, "bash", BUILT / command, line]
    elif shell == "zsh":
        words = ["zsh", "-f", "-c", ZSH, "zsh", BUILT, line]
    else:
        script = f"source {shlex.quote(str(BUILT / command))}.fish; complete -C '{line}'"
        words = ["fish", "--no-config", "-c", script]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(directory.parent), "TERM": "xterm"}
    lines = run(*words, cwd=directory, env=environment).stdout.splitlines()
    return {line.split("\t")[0].rpartition("=")[2].rstrip("/") for line in lines} - {""}


def long_options(command):
    text = run(BUILD / "tools" / command, "--help").stdout
    return set(re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", text, re.MULTILINE))


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "here/models").mkdir(parents=True)
    (tmp_path / "here/model.onnx").touch()
    (tmp_path / "here/cat.jpg").touch()
    return tmp_path / "here"


def test_the_option_table_is_current(tmp_path):
    sources = ROOT / "tools/packaging/commands"
    (tmp_path / "table.py").write_text((sources / "table.py").read_text())
    run(sys.executable, tmp_path / "table.py", *(BUILD / "tools" / name for name in COMMANDS))
    current = (tmp_path / "table.json").read_text()
    assert (sources / "table.json").read_text() == current, "run `ninja -C build option-table`"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_page_has_every_option(command):
    page = run("mandoc", "-T", "ascii", BUILT / f"{command}.1").stdout
    options = re.sub(".\b", "", page).partition("\nOPTIONS")[2].partition("\nEXIT STATUS")[0]
    assert set(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", options, re.M)) == long_options(command)


def test_the_pages_are_well_formed():
    pages = [*BUILT.glob("*.[13]"), ROOT / "tools/packaging/man/ane-overlay.1.in"]
    assert len(pages) == len(COMMANDS) + 2
    assert run("mandoc", "-T", "lint", "-W", "warning", *pages).stdout == ""


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_offered(shell, command, directory):
    words = offered(shell, f"{command} --", directory)
    assert {word for word in words if word.startswith("--")} == long_options(command)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ane-run mod", {"model.onnx", "models"}),
        ("ane-run model.onnx -o mod", {"models"}),
        ("ane-run model.onnx -i cat.jpg -i x=ca", {"cat.jpg"}),
        ("ane-run model.onnx --top ", set()),
        ("ane-run --device au", {"auto"}),
        ("ane-compile --weights ", {"fp16", "int8", "palette4"}),
        ("ane-compile --format=ane", {"anec", "anep"}),
    ],
)
def test_values_are_offered(shell, line, expected, directory):
    assert offered(shell, line, directory) == expected
