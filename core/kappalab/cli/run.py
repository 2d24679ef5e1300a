"""`kappalab run`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from kappalab.cli import out_files
from kappalab.cli.options import AsJson, OptionalFile, RunGroup, Script, ScriptGroup
from kappalab.domain import Check, InputError
from kappalab.runner.options import RunOptions
from kappalab.tables.formats.options import ReadOptions
from kappalab.workspace.scripting.description import Description

if TYPE_CHECKING:
    from kappalab.workspace.scripting.scripts import Draft
    from kappalab.workspace.session import Workspace


@contextmanager
def _set_up(
    file: Path | None, script: Script, options: RunOptions
) -> Iterator[tuple["Workspace", Check, "Draft | None"]]:
    from kappalab.cli import judging, stored_check
    from kappalab.workspace.session import opened

    if file:
        with judging.set_up(file, script, options) as found:
            yield found
    elif (script.description, script.reading) != (Description(), ReadOptions()):
        raise InputError(
            "A check and options for reading go with a FILE. Name one, or leave them out to run "
            "a check that is in the workspace."
        )
    else:
        with opened(script.db, create=False) as ws:
            yield ws, stored_check.meant(ws, script.name), None


def run(
    file: OptionalFile = None,
    *,
    script: ScriptGroup,
    options: RunGroup,
    out: Annotated[
        Path | None, Option("--out", metavar="OUT", help="Write the rows and verdicts here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Judge the rows of FILE. With no FILE, those that a stored check has yet to judge."""
    from kappalab.cli import judging, terminal
    from kappalab.tables.writing.write import require_writable_format, table_bytes
    from kappalab.workspace.calibrating import evaluation, exports
    from kappalab.workspace.defining import check_files

    if out:
        require_writable_format(out.name)
        out_files.require_place(out, file)
    with (
        _set_up(file, script, options) as (ws, check, draft),
        judging.judged(ws, check, options),
    ):
        found = evaluation.load(ws, check)
        findings, segment = found.calibration.findings, (draft or check).segment
        summary = draft.summary(findings) if draft else check_files.summary(ws, check, findings)
        if as_json:
            terminal.print_json(summary.to_dict() | (summary.classes() if segment else {}))
        else:
            terminal.print_table(summary.table())
            if script.description.check_file or summary.origin:
                print("", summary.correction, sep="\n")
        for warning in summary.warnings:
            terminal.warn(warning)
        if out:
            if draft and segment:
                rows = exports.with_classes(draft.rows, found, segment)
            else:
                rows = exports.rows_with_verdicts(ws, found, with_labels=False)
            rows = draft.in_whole(rows) if draft else rows
            rows = exports.with_attachments(ws, check.dataset, rows, out.name)
            out_files.write(out, table_bytes(rows, out.name))
