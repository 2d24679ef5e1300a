"""Labels, verdicts and scores, read from cells as people type them."""

from collections import Counter
from collections.abc import Iterable
from shlex import quote

import numpy as np
import polars as pl

from kappalab.calc.codes import FAIL, NONE, PASS, SIDE_A, SIDE_B, TIE, Codes, nothing
from kappalab.domain import MOST_VALUES, PASS_FAIL, Cause, InputError, Meanings, Panel, Scale
from kappalab.phrases import counted, in_rows, quoted, shortened
from kappalab.scales import PAIRWISE, spelt, suggested, word_of
from kappalab.tables.cells import clipped, parsed, storable, unnamed_text
from kappalab.tables.meaning.openings import Opening, opening
from kappalab.tables.names import ADDED

AUTO_LABEL = "auto_label"  # the column of an export that a judge has helped to fill

_OPPOSITES = (
    ("pass", "fail"),
    ("passed", "failed"),
    ("true", "false"),
    ("yes", "no"),
    ("y", "n"),
    ("good", "bad"),
    ("correct", "incorrect"),
    ("1", "0"),
)
_NEITHER = ("", "skip", "skipped", "unknown", "n/a", "#n/a", "na", "<na>", "nan", "none", "null")
_BLANK = ("", "skip", "#n/a", "<na>", "nan", "null")  # those of them that are seldom a class
_OF_PAIRS = {
    SIDE_A: ("model_a", "left", "first"),
    TIE: ("draw", "equal", "same", "both", "neither", "tie (bothbad)"),
    SIDE_B: ("model_b", "right", "second"),
}
_PLAIN = ("pass", "passed", "fail", "failed")  # they say what they mean
_MEANT = {PASS: "a pass", FAIL: "a fail", NONE: "neither"}
_MOST_VALUES_LISTED = 50  # more means that the column holds something else
_LONGEST_VALUE = 60

Vocabulary = dict[str, int]  # each word's code
_Understood = tuple[dict[str, int], dict[str, list[str]]]


def _own_vocabulary(scale: Scale) -> Vocabulary:
    """A value of the scale is that value, even where it usually stands for none."""
    known: Vocabulary = dict.fromkeys(_NEITHER, NONE)
    if scale.is_pairwise:
        known |= {word_of(name): code for code, names in _OF_PAIRS.items() for name in names}
        known |= dict(zip(map(word_of, scale.pair), (SIDE_A, SIDE_B), strict=False))
    return known | {word_of(value): code for code, value in enumerate(scale.values)}


def _vocabulary(meanings: Meanings, scale: Scale = PASS_FAIL) -> Vocabulary:
    if not scale.is_pass_fail:
        return _own_vocabulary(scale)
    own: Vocabulary = {}
    for code, values in ((PASS, meanings.passes), (FAIL, meanings.fails), (NONE, meanings.neither)):
        for value in values:
            if (first := own.setdefault(word_of(value), code)) != code:
                both = f"{_MEANT[first]} and {_MEANT[code]}"
                raise InputError(f'"{value}" is given as both {both}. Give it as one.')
    known: Vocabulary = dict.fromkeys(_NEITHER, NONE)
    for good, bad in _OPPOSITES:
        if own.get(good) != FAIL and own.get(bad) != PASS:
            known |= {good: PASS, bad: FAIL}
        elif not (meanings.passes and meanings.fails):
            # "0 passes" alone means that 1 fails. Beside "2 passes", "1 fails" says nothing of 0.
            known |= {good: FAIL, bad: PASS}
    return known | own


def _vocabulary_for(cells: pl.Series, meanings: Meanings) -> Vocabulary:
    """In a column with words of its own, a usual word is no evidence: on a scale of 1 to 5, "1" is
    no pass, and beside "minor" and "major", "none" is no missing label."""
    usual = _vocabulary(Meanings(neither=meanings.neither))
    if not _understand(cells, usual)[1]:
        return _vocabulary(meanings)
    own = meanings.passes + meanings.fails + meanings.neither
    settled = {*_PLAIN, *_NEITHER} - {"none"} | set(map(word_of, own))
    return {word: said for word, said in _vocabulary(meanings).items() if word in settled}


def _values(cell: str, known: Vocabulary) -> list[str]:
    """A cell's one value, or the several of a list such as ["pass", "fail"]."""
    items = None if word_of(cell) in known else parsed(cell)
    return list(map(storable, items)) if isinstance(items, list) else [cell]


def _understand(cells: pl.Series, known: Vocabulary) -> _Understood:
    return _understand_distinct(cells.unique(maintain_order=True), known)


def _understand_distinct(cells: Iterable[str], known: Vocabulary) -> _Understood:
    """The code of each cell that can be read, and the unknown values of each other."""
    outcomes: dict[str, int] = {}
    unknown: dict[str, list[str]] = {}
    for cell in cells:
        values = _values(cell, known)
        if strange := [value for value in values if word_of(value) not in known]:
            unknown[cell] = strange
        else:
            said = {known[word_of(value)] for value in values} - {NONE}
            outcomes[cell] = said.pop() if len(said) == 1 else NONE
    return outcomes, unknown


def _unknown(cells: pl.Series, known: Vocabulary) -> dict[str, list[int]]:
    _, unknown = _understand(cells, known)
    spellings: dict[str, str] = {}
    rows: dict[str, list[int]] = {}
    places = cells.is_in(list(unknown)).arg_true()
    for place, cell in zip(places, cells.gather(places), strict=True):
        for value in {spellings.setdefault(word_of(v), v.strip()): None for v in unknown[cell]}:
            rows.setdefault(value, []).append(place + 1)
    return rows


def unknown_values(column: pl.Series, meanings: Meanings = Meanings()) -> dict[str, list[int]]:
    """Each value that the user has yet to settle, as first typed, with its rows counted from 1."""
    cells = unnamed_text(column).fill_null("")
    return _unknown(cells, _vocabulary_for(cells, meanings))


def unsettled(column: pl.Series, meanings: Meanings) -> list[str]:
    """A complaint, if the column can be read only by taking a usual word for granted."""
    if meanings == Meanings() or not unknown_values(column.alias("").unique(), meanings):
        return []
    return [
        f'Column "{column.name}" has {_listing(unknown_values(column, meanings))}. Beside the '
        "column's other words, that may not mean what it usually does. Say what each value means "
        "(--pass-value, --fail-value, --neither-value), or leave the cell empty."
    ]


def require_settled(column: pl.Series, meanings: Meanings) -> None:
    if complaints := unsettled(column, meanings):
        raise InputError(complaints[0])


def _cure(noun: str, cells: pl.Series, strange: Iterable[str], scale: Scale) -> str:
    if not scale.is_pass_fail:
        numbers = as_numbers(pl.Series([*scale.values, *strange], dtype=pl.String))
        if scale.is_graded and numbers is not None and (numbers % 1 != 0).any():
            return (
                f"{noun} are the grades {spelt(scale)}, and a number between two is never rounded. "
                "Round the column as you see fit, or give a scale that has these values."
            )
        return (
            f"{noun} are {quoted(scale.values)}. Correct the cell, empty it, or change the scale."
        )
    usual = (
        f"{noun} are pass or fail (or true/false, yes/no, 1/0). Say what each of the column's "
        "values means (--pass-value, --fail-value, --neither-value), correct it, or leave the "
        "cell empty."
    )
    if (found := scale_of(cells)) is None:
        return usual
    sides = " --pair COLUMN_A --pair COLUMN_B" if found.is_pairwise else ""
    return f"{usual} Or give the check this column's scale (--scale {quote(spelt(found))}{sides})."


def openings(column: pl.Series, meanings: Meanings, scale: Scale) -> dict[str, Opening]:
    """The distinct cells of recorded verdicts that are more than a word. Classes and sides have
    none: "billing, refund" and "First, …" do not open with a verdict."""
    if column.dtype != pl.String or not scale.is_graded:
        return {}
    known = _vocabulary(meanings, scale)
    found = ((cell, opening(cell, known)) for cell in column.alias("").unique().drop_nulls())
    return {cell: said for cell, said in found if said.word != cell}


def with_words(column: pl.Series, found: dict[str, Opening]) -> pl.Series:
    words = {cell: said.word for cell, said in found.items()}
    return column.alias("").replace(words).alias(column.name) if words else column


def verdict_words(
    column: pl.Series, meanings: Meanings = Meanings(), scale: Scale = PASS_FAIL
) -> pl.Series:
    """A whole column of verdicts without the text that follows them, and with "" for an error or
    a sentence that gives none. If most cells are such sentences, they stay, and are refused."""
    if not (found := openings(column, meanings, scale)):
        return column
    unread = [cell for cell, said in found.items() if said.cause is Cause.UNREADABLE]
    cells = column.alias("")
    if unread and 2 * cells.is_in(unread).sum() > (cells != "").sum():
        found = {cell: said for cell, said in found.items() if said.cause is not Cause.UNREADABLE}
    return with_words(column, found)


def read_codes(
    column: pl.Series,
    noun: str = "Labels",
    meanings: Meanings = Meanings(),
    scale: Scale = PASS_FAIL,
    where: str = "",
) -> Codes:
    """Each cell's value on the scale, or NONE. `noun` is what errors say: Labels or Verdicts."""
    if noun == "Labels" and column.name.rpartition(ADDED)[2] == AUTO_LABEL:
        raise InputError(
            f'Column "{column.name}" is where an export puts values that a judge filled in, and '
            'those never count as labels. Take the labels from the export\'s column "label".'
        )
    if noun == "Verdicts":
        column = verdict_words(column, meanings, scale)
    # Only the distinct cells are spelt out, which on a long column saves nearly all the time.
    cells, known = column.alias(""), _vocabulary(meanings, scale)
    if not (cells.dtype == pl.Boolean or cells.dtype.is_numeric()):
        cells = unnamed_text(cells)
    distinct = cells.unique()
    texts = unnamed_text(distinct).fill_null("")
    outcomes, unknown = _understand(texts, known)
    if unknown:
        strange = _unknown(unnamed_text(column).fill_null(""), known)
        where = where or f'Column "{column.name}"'
        raise InputError(f"{where} has {_listing(strange)}. {_cure(noun, texts, strange, scale)}")
    said, codes = pl.Series([outcomes[text] for text in texts], dtype=pl.Int8), nothing(len(cells))
    for code in set(said) - {NONE}:
        has_it = cells.is_in(distinct.filter(said == code).implode()).fill_null(False).to_numpy()
        codes += has_it * np.int8(code - NONE)  # ten times as fast as assigning under a mask
    return codes


def read_labels(column: pl.Series, panel: Panel = Panel(()), where: str = "") -> Codes:
    """By a check's scale and its own words."""
    return read_codes(column, "Labels", panel.meanings, panel.scale, where)


def scale_of(column: pl.Series) -> Scale | None:
    """The scale that a column's values suggest, if they are few and not those of pass/fail."""
    cells = clipped(column.alias("").unique()).drop_nulls().str.strip_chars().sort()
    if len(cells) > 3 * MOST_VALUES or not _understand(cells, _vocabulary(Meanings()))[1]:
        return None
    if not _understand(cells, _own_vocabulary(PAIRWISE))[1]:
        return PAIRWISE
    spellings = {word_of(cell): cell for cell in cells.reverse() if word_of(cell) not in _BLANK}
    return suggested([spellings[word] for word in sorted(spellings)], _NEITHER)


def _listing(unknown: dict[str, list[int]]) -> str:
    parts = []
    for value, rows in list(unknown.items())[:_MOST_VALUES_LISTED]:
        parts.append(f'"{shortened(value, _LONGEST_VALUE)}" {in_rows(rows)}')
    if len(unknown) > _MOST_VALUES_LISTED:
        parts.append(f"and {counted(len(unknown) - _MOST_VALUES_LISTED, 'other value')}")
    return "; ".join(parts)


def holds_outcomes(column: pl.Series) -> bool:
    """Whether nearly every filled cell is a pass or a fail: a typo must not unhide a column."""
    counts = Counter(cell or "" for cell in clipped(column).to_list())
    outcomes, unknown = _understand_distinct(counts, _vocabulary(Meanings()))
    n_decided = sum(counts[cell] for cell, said in outcomes.items() if said != NONE)
    return n_decided > 0 and n_decided >= 4 * sum(counts[cell] for cell in unknown)


def holds_worded_verdicts(column: pl.Series, is_named_so: bool) -> bool:
    """Whether most cells open with a verdict. An application's answers open with "Yes, …" too, so
    unless the column is named as a judge's, only pass and fail count."""
    if column.dtype != pl.String:
        return False
    starts = column.alias("").str.slice(0, 2 * _LONGEST_VALUE)
    if not (found := openings(starts, Meanings(), PASS_FAIL)):
        return False
    usual = [word for pair in _OPPOSITES for word in pair]
    words = with_words(starts, found).str.strip_chars().str.to_lowercase()
    return 2 * words.is_in(usual if is_named_so else _PLAIN).sum() > (starts != "").sum()


def _at_once(cells: pl.Series, steps: pl.Expr) -> pl.Series:
    """Each method of a Series is a query of its own, whose start costs more than a short column."""
    return cells.to_frame().select_seq(steps).to_series()


def _words(column: pl.Series) -> pl.Series:
    """The cells in lower case, without the brackets that Langfuse puts around a score."""
    words = pl.first().fill_null("").str.strip_chars().str.to_lowercase()
    return _at_once(clipped(column), words.str.replace(r"^\[\s*([^,\s]*)\s*\]$", "$1"))


def _numbers(words: pl.Series) -> pl.Series:
    pointed = pl.first().str.replace(",", ".", literal=True)
    return _at_once(words, pointed.cast(pl.Float64, strict=False).fill_nan(None))


def _refuse(column: pl.Series, bad: pl.Series, where: str, cure: str) -> None:
    if bad.any():
        row, *others = bad.arg_true()
        shown = shortened(unnamed_text(column.slice(row, 1))[0], _LONGEST_VALUE)
        more = f" (and the like in {counted(len(others), 'more row')})" if others else ""
        raise InputError(f'{where} has "{shown}" in row {row + 1}{more}. {cure}')


def read_scores(column: pl.Series) -> pl.Series:
    """A number or null for each cell. A decimal comma is read as a point."""
    if column.dtype == pl.Float64 or column.dtype.is_integer():  # a Float32 counts as it is spelt
        return column.alias("").cast(pl.Float64).fill_nan(None)
    words = _words(column)
    scores = _numbers(words)
    where = f'Column "{column.name}"'
    _refuse(
        column,
        scores.is_null() & ~words.is_in(_NEITHER),
        where,
        "Scores are numbers; correct it or leave it empty.",
    )
    maybe_thousands = words.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
    if (maybe_thousands == words.str.contains(",", literal=True)).all():
        _refuse(
            column,
            maybe_thousands,
            where,
            "The comma may mark decimals or thousands; write the scores without it.",
        )
    return scores


def as_numbers(column: pl.Series) -> pl.Series | None:
    """The column's numbers, if every filled cell is one."""
    words = _words(column)
    numbers = _numbers(words)
    return numbers if (numbers.is_not_null() | words.is_in(_NEITHER)).all() else None


def holds_shares(column: pl.Series) -> bool:
    """Whether every filled cell is a number from 0 to 1."""
    numbers = as_numbers(column)
    return (
        numbers is not None
        and numbers.null_count() < len(numbers)
        and numbers.is_between(0, 1).all()
    )


def to_codes(values: pl.Series, scale: Scale) -> Codes:
    """Of values that are spelt just as the scale has them."""
    places = {value: code for code, value in enumerate(scale.values)}
    return (
        values.replace_strict(places, default=NONE, return_dtype=pl.Int8).to_numpy().astype(np.int8)
    )


def to_words(name: str, codes: Codes, scale: Scale) -> pl.Series:
    words = dict(enumerate(scale.values))
    return pl.Series(name, codes).replace_strict(words, default=None, return_dtype=pl.String)
