"""Fills a man page's template with what --help says."""

from string import Template

from help_text import Command


def man_page(command: Command, template: str, version: str) -> str:
    commands = command.subcommands or [command]
    body = [describe(command)]
    for subcommand in command.subcommands:
        body += [f".SH {subcommand.name.upper()}", describe(subcommand)]
    return Template(template).substitute(
        version=version,
        synopsis="\n.br\n".join(escape(each.usage) for each in commands),
        help="\n".join(body),
    )


def describe(command: Command) -> str:
    lines = ["\n.PP\n".join(map(escape, command.prose))]
    for title, entries in command.sections.items():
        lines.append(f".SS {escape(title)}")
        for entry in entries:
            names = ", ".join(rf"\fB{escape(name)}\fR" for name in entry.names)
            value = rf" \fI{escape(entry.value)}\fR" if entry.value else ""
            lines += [".TP", names + value, escape(entry.text)]
    return "\n".join(lines)


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + text if text.startswith((".", "'")) else text
