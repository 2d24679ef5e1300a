"""Which columns hold attachments, or name files that could be attached."""

import shlex
from collections.abc import Iterator

import polars as pl

from kappalab.attachments import REFERENCE, names_in
from kappalab.tables.cells import unnamed_text

_FILE_NAME = r"""(?i)^[^\n]{1,1000}\.(png|jpe?g|gif|webp|pdf)(["']\s*\])?\s*$"""
_CELLS_READ = 200


def cells_like(
    column: pl.Series, pattern: str, in_objects: bool = False
) -> Iterator[tuple[int, str]]:
    """The rows whose text has the pattern, with that text."""
    if column.dtype != pl.String and not (in_objects and "Struct" in repr(column.dtype)):
        return iter(())
    texts = unnamed_text(column)
    if not (has_it := texts.str.contains(pattern)).any():
        return iter(())
    places = has_it.arg_true()
    return zip(places, texts.gather(places), strict=True)


def names_by_column(rows: pl.DataFrame) -> dict[str, set[str]]:
    found = {c.name: names_in(text for _, text in cells_like(c, "sha256:")) for c in rows}
    return {column: names for column, names in found.items() if names}


def attachment_columns(sample: pl.DataFrame) -> list[str]:
    """Those whose cells are attachments, and not conversations that have some."""
    return [c.name for c in sample if any(cells_like(c, f"^{REFERENCE.pattern}"))]


def naming_files(sample: pl.DataFrame) -> list[str]:
    """Those whose cells read as the paths of images or PDFs."""

    def names_files(column: pl.Series) -> bool:
        first = unnamed_text(column.alias("").drop_nulls().head(_CELLS_READ))
        cells = first.filter(first != "")
        are_names = len(cells) > 0 and cells.str.contains(_FILE_NAME).all()
        return are_names and not cells.str.contains("://|sha256:").any()

    # Beside its bytes, a path is only the image's name.
    spoken_for = {name.removesuffix("bytes") + "path" for name in attachment_columns(sample)}
    texts = (c for c in sample if c.dtype in (pl.String, pl.List(pl.String)))
    return [c.name for c in texts if c.name not in spoken_for and names_files(c)]


def paths_as_text(sample: pl.DataFrame) -> list[str]:
    return [
        f'Column "{name}" names images or PDFs, and is read as text. Mark it to load them '
        f"(--attach {shlex.quote(name)})."
        for name in naming_files(sample)
    ]
