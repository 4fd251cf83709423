"""The magics %%gprof, for a cell, and %gprof, for a program."""

import ast
import atexit
import functools
import linecache
import os
import shlex
import shutil
import sys
import tempfile
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.display import display

from ._installation import Error, installed
from ._live import LiveRecording, Source
from ._profile import Profile, open

_CELL_OPTIONS = MagicArgumentParser(prog="%%gprof")
_CELL_OPTIONS.add_argument("name", nargs="?")
_CELL_OPTIONS.add_argument("--mode", choices=["auto", "trace"], default="auto")

_recording = functools.cache(LiveRecording)


def register(shell: Any) -> None:
    @no_var_expand
    def gprof(line: str, cell: str | None = None) -> object:
        """Profiles a cell or a program, and shows the report.

        %%gprof [NAME] [--mode trace]
            Runs the cell as usual, with the notebook's variables. NAME gets its Profile.
            --mode trace leaves out the replays that measure kernels.

        %gprof [OPTIONS] PROGRAM [ARGS...]
            Runs a program under gprof-collect with these options, and returns its Profile.
        """
        return _run_program(shell, line) if cell is None else _run_cell(shell, line, cell)

    shell.register_magic_function(gprof, "line_cell")
    try:
        _recording()
    except Error as error:
        print(f"%%gprof can't profile cells: {error}", file=sys.stderr)


def _run_cell(shell: Any, line: str, cell: str) -> object:
    options = _CELL_OPTIONS.parse_argstring(line)
    if options.name and not options.name.isidentifier():
        raise UsageError(f"{options.name!r} is no name for a variable")
    try:
        recording = _recording()
    except Error as error:
        raise UsageError(f"The cell was not run: {error}") from None

    # The first line keeps the numbers of the others.
    code = shell.transform_cell(f"# %%gprof\n{cell}")
    path = shell.compile.cache(code, shell.displayhook.prompt_count)
    tree = shell.transform_ast(shell.compile.ast_parse(code, path))
    has_result = tree.body and isinstance(tree.body[-1], ast.Expr)
    last = (
        shell.compile(ast.Expression(tree.body.pop().value), path, "eval") if has_result else None
    )
    statements = shell.compile(tree, path, "exec")
    with recording.part():
        exec(statements, shell.user_global_ns, shell.user_ns)
        result = eval(last, shell.user_global_ns, shell.user_ns) if last else None

    profile = recording.last_part(_cells(shell), measure=options.mode == "auto")
    if options.name:
        shell.user_ns[options.name] = profile
    if not profile.table("time")["busy_ns"][0].as_py():
        print("For a program that a cell starts, use %gprof PROGRAM.", file=sys.stderr)
    display(profile)
    return None if cell.rstrip().endswith(";") else result


def _cells(shell: Any) -> list[Source]:
    """The latest first, since a cell with a magic is compiled twice."""
    sources = []
    for path in reversed(list(linecache.cache)):
        if hasattr(shell.compile, "format_code_name"):
            label = (shell.compile.format_code_name(path) or (None, None))[1]
        else:  # IPython 7, as in Colab
            label = path if path in getattr(linecache, "_ipython_cache", ()) else None
        if label:
            sources.append(Source(path, label, "".join(linecache.getlines(path))))
    return sources


def _run_program(shell: Any, line: str) -> Profile:
    if not line.strip():
        raise UsageError("give %gprof a program, or begin a cell with %%gprof")
    folder = tempfile.mkdtemp(prefix="gprof-cuda-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    trace = os.path.join(folder, "program.gprof")
    shell.system(f"{shlex.join([installed('bin/gprof-collect'), '--quiet', '-o', trace])} {line}")
    if not os.path.exists(trace):
        raise UsageError("nothing was recorded")
    return open(trace)
