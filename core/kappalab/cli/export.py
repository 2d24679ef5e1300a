"""`kappalab export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kappalab.cli import out_files
from kappalab.cli.options import Db, Name
from kappalab.domain import InputError


def export(
    out: Annotated[
        Path,
        Argument(metavar="OUT", help="Its extension picks the format; .toml is the check itself."),
    ],
    fill: Annotated[
        str | None,
        Option(metavar="JUDGE", help="Fill the unlabelled rows from this judge, or from 'panel'."),
    ] = None,
    name: Name = None,
    db: Db = None,
) -> None:
    """Write a check's rows, verdicts and labels. As .toml, the check itself."""
    from kappalab.cli import stored_check, terminal
    from kappalab.tables.writing.write import require_writable_format, table_bytes
    from kappalab.workspace.calibrating import evaluation, exports
    from kappalab.workspace.defining import check_files, checks
    from kappalab.workspace.loading import datasets
    from kappalab.workspace.session import opened

    as_check = out.suffix.lower() == ".toml"
    if as_check and fill:
        raise InputError("--fill goes with rows, and a .toml file holds none. Name a .csv file.")
    if out.suffix.lower() in (".html", ".htm", ".md"):
        raise InputError(f'"{out}" would be a report. Write it with `kappalab calibrate --report`.')
    if not as_check:
        require_writable_format(out.name)
    out_files.require_place(out)
    with opened(db, create=False) as ws:
        dataset = datasets.last_used(ws)
        if dataset and not (name or as_check or fill or checks.every(ws)):
            out_files.write(out, table_bytes(exports.rows_with_notes(ws, dataset), out.name))
            return
        check = stored_check.meant(ws, name)
        if as_check:
            out_files.write(out, check_files.export(ws, check).encode())
            return
        found = evaluation.load(ws, check)
        auto = None if fill is None else exports.auto_labels(found, fill)
        rows = exports.rows_with_verdicts(ws, found, with_labels=True, auto=auto)
        rows = exports.with_attachments(ws, check.dataset, rows, out.name)
        out_files.write(out, table_bytes(rows, out.name))
        if auto:
            terminal.say(auto.summary)
