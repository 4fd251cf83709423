"""Usage: generate.py PROGRAM FOLDER. Writes the program's man page and completions there."""

import gzip
import subprocess
import sys
from pathlib import Path

from bash_completion import bash_completion
from help_text import read_command
from man_page import man_page
from zsh_completion import zsh_completion


def main(program: str, folder: Path) -> None:
    command = read_command(program)
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    template = Path(__file__).with_name(f"{command.name}.1.in").read_text()
    page = man_page(command, template, version)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{command.name}.1.gz").write_bytes(gzip.compress(page.encode(), mtime=0))
    (folder / command.name).write_text(bash_completion(command))
    (folder / f"_{command.name}").write_text(zsh_completion(command))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
