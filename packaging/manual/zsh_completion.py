"""Writes zsh's completion."""

import re
from shlex import quote

from help_text import Command, Entry


def zsh_completion(command: Command) -> str:
    lines = [f"#compdef {command.name}", f"# Made from {command.name} --help."]
    if command.subcommands:
        lines.append("case $((CURRENT > 2)):$words[2] in")
        for each in command.subcommands:
            lines += [f"1:{each.name})", "shift words", "((CURRENT--))"]
            lines += [arguments(each, "*:trace:_files"), ";;"]
        listed = " ".join(f"{each.name}\\:{quote(each.prose[0])}" for each in command.subcommands)
        lines += ["*)", arguments(command, f"1:subcommand:(({listed}))"), ";;", "esac"]
    elif command.runs_a_program:
        lines.append(arguments(command, "(-)1:program:_command_names -e", "*::argument:_default"))
    else:
        lines.append(arguments(command, "*:trace:_files"))
    return "\n".join(lines) + "\n"


def arguments(command: Command, *operands: str) -> str:
    specs = [spec(option, name) for option in command.options for name in option.names]
    return " \\\n  ".join(["_arguments -S", *map(quote, [*specs, *operands])])


def spec(option: Entry, name: str) -> str:
    text = re.sub(r"([\[\]:\\])", r"\\\1", option.text)
    if not option.value:
        return f"{name}[{text}]"
    choices = f"({' '.join(option.choices)})" if option.choices else " "
    joint = "=" if name.startswith("--") else "+"
    return f"{name}{joint}[{text}]:{option.value}:{'_files' if option.takes_file else choices}"
