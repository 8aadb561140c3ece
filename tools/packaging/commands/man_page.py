# SPDX-License-Identifier: MIT
"""Fills a manual page's template with what its command says of itself."""

from table import Command, Option


def escaped(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def entry(option: Option) -> str:
    term = ", ".join(rf"\fB{escaped(name)}\fR" for name in option.names)
    if option.value:
        term += rf" \fI{escaped(option.value)}\fR"
    return f".TP\n{term}\n{escaped(option.help)}."


def options(command: Command) -> str:
    lines = [
        f".TP\n.I {operand.names[0]}\n{escaped(operand.help)}." for operand in command.operands
    ]
    for index, group in enumerate(dict.fromkeys(option.group for option in command.options)):
        if index > 0:
            lines.append(f".SS {group}")
        lines += [entry(option) for option in command.options if option.group == group]
    return "\n".join(lines)


def exit_statuses(command: Command) -> str:
    statuses = command.footer.removeprefix("Exit status: ").rstrip(".").split("; ")
    pairs = (status.split(" ", 1) for status in sorted(statuses))
    return "\n".join(f".TP\n.B {number}\n{escaped(text.capitalize())}." for number, text in pairs)


def fill(template: str, command: Command) -> str:
    operands = "".join(rf" \fI{operand.names[0]}\fR" for operand in command.operands)
    parts = {
        "@SYNOPSIS@": rf"\fB{escaped(command.name)}\fR{operands} [\fIOPTION\fR]...",
        "@DESCRIPTION@": escaped(command.description),
        "@OPTIONS@": options(command),
        "@EXIT_STATUS@": exit_statuses(command),
    }
    for mark, text in parts.items():
        template = template.replace(mark, text)
    return template
