"""`kappalab import` and `kappalab import-labels`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from kappalab.cli.options import Attach, Db, File, MeaningsGroup, Name, OptionalFile, ReadGroup
from kappalab.domain import InputError
from kappalab.phrases import counted
from kappalab.tables.formats.options import ReadOptions

_DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]


def _append(
    file: Path,
    name: str,
    skip_known: bool,
    dry_run: bool,
    attach: list[str] | None,
    reading: ReadOptions,
    db: str | None,
) -> None:
    from kappalab.cli import terminal
    from kappalab.cli.loading import table_in
    from kappalab.tables.attachments.columns import attachment_columns
    from kappalab.workspace.loading import appending, datasets
    from kappalab.workspace.session import opened

    with opened(db, create=False) as ws:
        dataset = datasets.named(ws, name)
        table = table_in(file, reading, attach, attachment_columns(ws.rows(dataset).specimens))
        batch = appending.compare(ws, dataset, table, skip_known)
        if not dry_run:
            appending.apply(ws, batch)
    print(batch.summary)
    for remark in batch.remarks:
        terminal.warn(remark)
    if batch.repeats_rows:
        terminal.say("Where an export overlaps the one before, --skip-known leaves those out.")
    if dry_run:
        terminal.say("Nothing was changed.")


def import_file(
    file: File,
    update: Annotated[
        str | None,
        Option(metavar="DATASET", help="FILE is this dataset's new version, whatever its name."),
    ] = None,
    new: Annotated[bool, Option("--new", help="FILE is no dataset's new version.")] = False,
    append: Annotated[
        str | None, Option(metavar="DATASET", help="Add FILE's rows to this dataset, as a batch.")
    ] = None,
    skip_known: Annotated[
        bool, Option("--skip-known", help="With --append: leave out rows that the dataset has.")
    ] = False,
    dry_run: _DryRun = False,
    keep_labels: Annotated[
        bool, Option("--keep-labels", help="FILE's labels hold for its changed rows too.")
    ] = False,
    attach: Attach = None,
    *,
    reading: ReadGroup,
    db: Db = None,
) -> None:
    """Load FILE as a dataset, its new version or a batch. Unchanged rows keep their labels."""
    from kappalab.cli import terminal
    from kappalab.cli.loading import table_in
    from kappalab.workspace.loading import datasets, updates
    from kappalab.workspace.session import opened

    if update and new:
        raise InputError("--update and --new contradict each other. Give one.")
    if append and (update or new or keep_labels):
        raise InputError("--append only adds rows. Give it no --update, --new or --keep-labels.")
    if skip_known and not append:
        raise InputError("--skip-known goes with --append. Name the dataset to add the rows to.")
    if append:
        _append(file, append, skip_known, dry_run, attach, reading, db)
        return
    table = table_in(file, reading, attach)
    with opened(db, create=not (update or dry_run)) as ws:
        changes = None if new or update else updates.suggest(ws, table)
        if update:
            changes = updates.compare(ws, datasets.named(ws, update), table)
        elif keep_labels and (known := datasets.loaded_as(ws, table)):
            changes = updates.compare(ws, known, table)
        if changes and changes.obstacle:
            beside = "" if update else " To load it beside that dataset, use --new."
            raise InputError(changes.summary + beside)
        if changes:
            changes = replace(changes, keep_labels=keep_labels)
            previews = updates.preview(ws, changes)
            if not dry_run:
                updates.apply(ws, changes)
            terminal.print_changes(changes, previews)
        elif known := datasets.loaded_as(ws, table):
            if not dry_run:
                datasets.add(ws, table)  # which mends its stored cells if they are damaged
            print(f'The dataset "{known.name}" has these rows already.')
        else:
            name = table.name if dry_run else datasets.add(ws, table).name
            print(f'New dataset "{name}": {counted(len(table.rows), "row")}.')
    if dry_run:
        terminal.say("Nothing was changed.")


def import_labels(
    file: OptionalFile = None,
    column: Annotated[
        str | None,
        Option("--labels", metavar="COLUMN", help="Default: the label column of an export."),
    ] = None,
    dry_run: _DryRun = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Also replace what was corrected after FILE was made.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last import. No FILE.")] = False,
    *,
    words: MeaningsGroup,
    reading: ReadGroup,
    name: Name = None,
    db: Db = None,
) -> None:
    """Take the labels and notes that were typed into an exported sheet."""
    from kappalab.cli import stored_check, terminal
    from kappalab.tables.read import file_bytes, understand
    from kappalab.workspace.labelling import sheets
    from kappalab.workspace.session import opened

    if undo == bool(file):
        raise InputError("Give either FILE, the sheet with labels, or --undo.")
    sheet = understand(str(file), file_bytes(file), reading) if file else None
    with opened(db, create=False) as ws:
        check = stored_check.meant(ws, name)
        if sheet is None:
            print(f"{check.name}: {sheets.undo(ws, check, dry_run)}")
        else:
            found = sheets.import_labels(
                ws,
                check,
                sheet.rows,
                column,
                words,
                row_numbers=sheet.row_numbers,
                overwrite=overwrite,
                dry_run=dry_run,
            )
            print(f"{check.name}: {found.summary}")
            if dry_run:
                lines = [{k: terminal.one_line(v) for k, v in e.items()} for e in found.edits]
                terminal.print_table(lines, are_figures=False)
            if found.outdated:
                terminal.say("To let the sheet replace later corrections, add --overwrite.")
    if dry_run:
        terminal.say("Nothing was changed.")
