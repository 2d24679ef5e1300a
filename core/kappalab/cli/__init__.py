"""The command line. What a command needs is imported when it runs, so that `--help` is quick."""

import atexit
import gc
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import cache
from io import TextIOWrapper
from typing import Annotated

from typer import Exit, Option, Typer
from typer.main import get_command

from kappalab.cli import (
    app,
    backup,
    calibrate,
    export,
    imports,
    improve,
    inspect,
    quality,
    run,
    worker,
)
from kappalab.cli.groups import with_groups
from kappalab.domain import GateMissed, KappalabError, RunError

MISSED, BAD_INPUT, UNFINISHED, UNEXPECTED = 1, 2, 3, 4

COMMANDS: dict[str, Callable[..., None]] = {
    "app": app.app,
    "run": run.run,
    "calibrate": calibrate.calibrate,
    "improve": improve.improve,
    "systems": quality.systems,
    "watch": quality.watch,
    "worker": worker.worker,
    "export": export.export,
    "inspect": inspect.inspect,
    "import": imports.import_file,
    "import-labels": imports.import_labels,
    "backup": backup.backup,
    "restore": backup.restore,
}

cli = Typer(
    help="Can I trust my LLM judge? With no command, kappalab starts the web app.",
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so keys
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    cli.command(name)(with_groups(command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kappalab {version('kappalab')}")
        raise Exit


@cli.callback()
def _before_any_command(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None: ...


def with_command(arguments: Sequence[str]) -> list[str]:
    """`kappalab` and `kappalab FILE` start the app; a bare word is more likely a typing slip."""
    first = arguments[0] if arguments else ""
    is_word = re.fullmatch(r"\w[\w-]*", first)
    if first in ("--help", "-h", "--version") or is_word or set(arguments) & set(COMMANDS):
        return list(arguments)
    return ["app", *arguments]


def _collect_seldom() -> None:
    """Looking for garbage among the imported modules, as they load and again at the exit, takes a
    fifth of a small job."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


@cache
def _program() -> Callable[..., object]:
    """Calling `cli` itself would build the options of every command anew."""
    return get_command(cli)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        _collect_seldom()
    if isinstance(sys.stdout, TextIOWrapper):  # on Windows a pipe has the ANSI code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        words = with_command(sys.argv[1:] if arguments is None else arguments)
        _program()(words, prog_name="kappalab")
    except GateMissed as error:
        print(error, file=sys.stderr)
        sys.exit(MISSED)
    except KappalabError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(UNFINISHED if isinstance(error, RunError) else BAD_INPUT)
    except SystemExit as end:  # Typer gives 1 for a closed pipe, and Streamlit for a port in use
        sys.exit(UNEXPECTED if end.code == MISSED else end.code)
    except KeyboardInterrupt:
        raise
    except BaseException:  # noqa: BLE001 - Python would exit with 1, and polars' panic is no Exception
        traceback.print_exc()
        print("Error: an unexpected fault, which says nothing of a gate.", file=sys.stderr)
        sys.exit(UNEXPECTED)
