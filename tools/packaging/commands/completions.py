# SPDX-License-Identifier: MIT
"""A command's completions for each shell."""

import re
import shlex

from table import Command, Option


def _bash_action(option: Option) -> str:
    steps = []
    if option.takes_name:
        steps.append("[[ $cur != *=* || $COMP_WORDBREAKS != *=* ]] || cur=${cur#*=}")
    if option.choices:
        steps.append(f'COMPREPLY=($(compgen -W "{" ".join(option.choices)}" -- "$cur"))')
    if option.takes_file:
        steps.append("[[ $cur != [/.~]* ]] || _filedir" if option.choices else "_filedir")
    if option.takes_directory:
        steps.append("_filedir -d")
    return "; ".join([*steps, "return"])


def bash(command: Command) -> str:
    function = "_" + command.name.replace("-", "_")
    names = " ".join(name for option in command.options for name in option.names)
    cases = "\n".join(
        f"        {'|'.join(option.names)}) {_bash_action(option)} ;;"
        for option in command.options
        if option.value
    )
    return f"""\
{function}() {{
    local cur prev words cword split
    _init_completion -s || return
    case $prev in
{cases}
    esac
    if [[ $cur == {"-*" if command.operands else "*"} ]]; then
        COMPREPLY=($(compgen -W "{names}" -- "$cur"))
    else
        _filedir
    fi
}}
complete -F {function} {command.name}
"""


def _zsh_action(option: Option) -> str:
    words = " ".join(option.choices)
    if option.choices and option.takes_file:
        return f"{{compadd {words}; [[ $PREFIX != [/.~]* ]] || _files}}"
    if option.choices:
        return f"({words})"
    if option.takes_name:
        return '{compset -P 1 "*="; _files}'
    if option.takes_file:
        return "_files"
    return "_files -/" if option.takes_directory else " "


def zsh(command: Command) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[][:]", r"\\\g<0>", text)

    specs = [f":{escaped(operand.help)}:_files" for operand in command.operands]
    for option in command.options:
        for name in option.names:
            spec = ("*" if option.repeats else f"({' '.join(option.names)})") + name
            if option.value:
                spec += "=" if name.startswith("--") else "+"
            spec += f"[{escaped(option.help)}]"
            if option.value:
                spec += f":{escaped(option.value)}:{_zsh_action(option)}"
            specs.append(spec)
    call = " \\\n    ".join(["_arguments -S", *map(shlex.quote, specs)])
    return f"#compdef {command.name}\n\n{call}\n"


def fish(command: Command) -> str:
    lines = [] if command.operands else [["--no-files"]]
    for option in command.options:
        words = []
        for name in option.names:
            words += ["-l" if name.startswith("--") else "-s", name.lstrip("-")]
        if option.value:
            words += ["--require-parameter", "--force-files" if option.takes_file else "--no-files"]
        if option.choices:
            words += ["-a", " ".join(option.choices)]
        if option.takes_directory:
            words += ["-a", "(__fish_complete_directories (commandline -ct))"]
        lines.append([*words, "-d", option.help])
    return "".join(shlex.join(["complete", "-c", command.name, *words]) + "\n" for words in lines)
