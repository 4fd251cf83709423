"""Reads a program's --help, the one source of its man page and its completions."""

import re
import subprocess
from dataclasses import dataclass, field

FILE_VALUES = {"BEFORE", "FILE", "FILE.png", "LIBRARY", "TRACE"}


@dataclass
class Entry:
    """An option, or another row of a section: a subcommand, a positional or a format."""

    names: list[str]
    text: str
    value: str = ""
    choices: list[str] = field(default_factory=list)

    @property
    def takes_file(self) -> bool:
        return self.value in FILE_VALUES


@dataclass
class Command:
    name: str
    usage: str = ""
    prose: list[str] = field(default_factory=list)
    sections: dict[str, list[Entry]] = field(default_factory=dict)
    subcommands: list["Command"] = field(default_factory=list)

    @property
    def options(self) -> list[Entry]:
        entries = (entry for section in self.sections.values() for entry in section)
        return [entry for entry in entries if entry.names[0].startswith("-")]

    @property
    def runs_a_program(self) -> bool:
        return "PROGRAM" in self.usage


def read_command(*words: str) -> Command:
    text = subprocess.check_output([*words, "--help"], text=True)
    command = Command(name=words[-1].rpartition("/")[2])
    # CLI11 leaves a single space before a description that just fits, so go by its column.
    help_option = re.search(r"^ +-h, *--help +", text, re.MULTILINE)
    if not help_option:
        raise ValueError(f"the help of {command.name} does not list --help")
    column = len(help_option.group())
    section: list[Entry] = []
    for block in re.findall(r"^.+(?:\n {12,}.+)*", text, re.MULTILINE):
        if block.startswith("Usage: "):
            command.usage = re.sub(r"^Usage: (\S*/)?", "", block)
        elif block.startswith(" "):
            section.append(read_entry(block, column))
        elif block.endswith(":"):
            section = command.sections.setdefault(block[:-1], [])
        else:
            command.prose.append(block)
    for option in command.options:
        option.choices = choices_of(option, command)
    for entry in command.sections.pop("Subcommands", []):
        command.subcommands.append(read_command(*words, entry.names[0]))
    return command


def read_entry(block: str, column: int) -> Entry:
    head, *rest = re.split(r"\s{2,}", block.strip())
    if not rest:
        head, rest = block[:column].strip(), [block[column:]]
    text = " ".join(rest)
    head, *relations = re.split(r" (?=Excludes:|Needs:)", head)
    names, *words = head.replace("{false}", "").replace(", -", ",-").split()
    value, _, default = (words[0] if words and names.startswith("-") else "").partition("=")
    notes = ["required"] if "REQUIRED" in words else []
    notes += [f"default: {default}"] if default else []
    notes += [relation.lower() for relation in relations]
    if notes:
        text += f" ({'; '.join(notes)})"
    if listed := re.search(r"\{(.+)\}", value):
        value = listed[1].replace(",", "|")
    return Entry(names.split(","), text, value)


def choices_of(option: Entry, command: Command) -> list[str]:
    """The words that an option takes, in any of the four ways that the help lists them."""
    if not option.value or option.takes_file:
        return []
    if "|" in option.value:
        return option.value.split("|")
    if section := command.sections.get(option.value.capitalize() + "s"):
        return [entry.names[0] for entry in section]
    if option.value == "MODE":
        return [clause.split()[0] for clause in option.text.split(";")]
    listed = re.search(r"\w+(, \w+)+ or \w+", re.sub(r" \(.*?\)", "", option.text))
    return re.split(", | or ", listed.group()) if listed else []
