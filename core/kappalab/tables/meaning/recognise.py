"""What a column seems to hold, from its name and its first cells."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

import polars as pl

from kappalab.domain import MOST_VALUES
from kappalab.scales import word_of
from kappalab.tables.attachments.columns import attachment_columns
from kappalab.tables.cells import clipped, unnamed_text
from kappalab.tables.meaning.outcomes import (
    as_numbers,
    holds_outcomes,
    holds_shares,
    holds_worded_verdicts,
    scale_of,
)
from kappalab.tables.names import BATCH
from kappalab.tables.sources.tools import find_tool

_REASON = {"reason", "reasoning", "rationale", "explanation", "justification", "critique"}
_SCORE = {"score", "probability", "confidence"}
_JUDGEMENT = (
    _REASON
    | _SCORE
    | {"judge", "judgement", "judgment", "verdict", "label", "annotation", "annotator"}
    | {"grade", "grader", "rating", "eval", "evaluation", "evaluator"}
)
# These are a judge's words only beside its name: a "comment" alone may be the text to judge.
_REMARK = {"comment", "note", "feedback", "why"}
# What an application was given or said is there to be judged, even where it is a yes or a no.
_INTERACTION = {"input", "question", "output", "answer", "response", "prediction", "completion"}
_QUALIFIER = {"model", "llm", "expected", "reference", "generated", "actual", "data", "field"}
# Whose grades, classes or sides a column may hold. Its cells decide: "human" may be a chat's turn.
_GIVER = {"human", "reviewer", "expert", "rater", "labeler", "labeller", "crowd", "swapped"}
_GIVEN = {"labelled", "labeled", "annotated", "judged", "graded", "rated", "scored"}
_WHO_OR_WHEN = {"by", "at", "on", "date", "time"}
_TRUTH = {"gold", "truth"}  # or else the classes that an application is expected to give
_CHOICE = {"winner", "preference", "preferred", "better", "choice", "vote", "majority", "clas"}
_ABOUT = {"id", "name", "model", "version", "age", "count", "turn", "token", "length", "confidence"}
_MAKERS = [{"system"}, {"model"}, {"variant"}, {"generator"}]
_SIDE = re.compile(r"(.*[^a-zA-Z])?[abAB]|.*[a-z][AB]|.*\D[12]")
# A list or object with one of these keys carries a judgement, whatever its column is called.
_JUDGEMENT_INSIDE = r"""(?is)^\s*[\[{].*["'](\w+_)?(verdict|judge|grader|evaluator)\w*["']\s*:"""
_EXPORTED = re.compile(r"(kappalab_)*((verdict|label)(:.+)?|auto_label(_source|_error)?)", re.S)
_WORDS = re.compile(r"(kappalab_)*(note(:.+)?|tags|reason:.+|kappalab_sheet)", re.S)
_STAMP = re.compile(r"(kappalab_)+sheet")
_LABEL = re.compile(r"(kappalab_)*label")
_ONLY_EXPORTED = re.compile(r"(kappalab_)*((verdict|label):.+|auto_label_source)", re.S)


def terms_of(name: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", name).lower()
    return {term.removesuffix("s") for term in re.findall(r"[^\W_]+", spaced)}


def _stem(name: str) -> set[str]:
    """Whose column it is: "judge_gpt4" and "gpt4 reason" have the same stem."""
    return terms_of(name) - _JUDGEMENT - _REMARK - {"pas", "passed", "result"}


def _companion(column: str, columns: Iterable[str], kinds: set[str]) -> list[str]:
    return [
        name
        for name in columns
        if name != column and terms_of(name) & kinds and _stem(name) == _stem(column)
    ]


def reason_column(column: str, columns: Iterable[str]) -> str | None:
    """The column with the reasons for a column's verdicts, if exactly one is named for it."""
    found = _companion(column, columns, _REASON | _REMARK if _stem(column) else _REASON)
    return found[0] if len(found) == 1 else None


def is_interaction(name: str) -> bool:
    terms = terms_of(name)
    return bool(terms & _INTERACTION) and terms <= _INTERACTION | _QUALIFIER


def _is_judgement(column: pl.Series) -> bool:
    terms = terms_of(column.name)
    if "predicted" in terms and not terms & (_JUDGEMENT - {"label"}):
        return False
    if terms & _JUDGEMENT:
        return True
    if is_interaction(column.name):
        return False
    return (
        holds_outcomes(column)
        or holds_worded_verdicts(column, is_named_so=False)
        or holds_shares(column)
        or bool(unnamed_text(column).str.contains(_JUDGEMENT_INSIDE).any())
    )


def _values(column: pl.Series) -> set[str]:
    """Empty, if they are more than a scale has."""
    distinct = clipped(column).drop_nulls().unique()
    return set(map(word_of, distinct)) - {""} if len(distinct) <= 3 * MOST_VALUES else set()


def _telling_terms(name: str) -> set[str]:
    """A column such as "model_labelled_reference" counts as a rater's."""
    terms = {term for term in terms_of(name) if len(term) > 1 and not term.isdigit()}
    if terms & _GIVEN and not terms & _WHO_OR_WHEN:
        return (terms - _GIVEN - _QUALIFIER - _TRUTH) | {"rater"}
    return terms


def _given_on_a_scale(others: Sequence[pl.Series], judged: Sequence[pl.Series]) -> set[str]:
    """Which of the others hold grades, classes or sides that a person or a judge gave."""
    found, named = set(), {}
    for column in others:
        terms = _telling_terms(column.name)
        if terms & (_INTERACTION | _ABOUT):
            continue
        if terms & (_GIVER | _TRUTH):
            named[column.name] = _values(column)
        is_chosen = terms & (_GIVER | _CHOICE) or (
            column.dtype == pl.String and column.alias("").is_in(["tie", "Tie", "TIE"]).any()
        )
        scale = scale_of(column) if is_chosen else None
        numbers = as_numbers(column) if terms & _GIVER else None  # a mean of grades too
        repeats = scale and 2 * scale.size <= unnamed_text(column).fill_null("").ne("").sum()
        is_of_classes = repeats and terms & _GIVER and terms <= _GIVER | _CHOICE
        if (
            (scale and scale.is_pairwise)
            or (numbers is not None and numbers.count())
            or is_of_classes
        ):
            found.add(column.name)
    if named.keys() - found:  # one person's few labels are known by another's many
        known = set().union(*map(_values, judged), *(named.get(name, ()) for name in found))
        found.update(n for n, own in named.items() if own and len(own & known) >= 0.8 * len(own))
    return found


def judgement_columns(sample: pl.DataFrame) -> list[str]:
    """The columns that look like verdicts, scores, reasons or labels."""
    found = {column.name for column in sample if _is_judgement(column)}
    found |= _given_on_a_scale(
        [c for c in sample if c.name not in found], [sample[n] for n in found]
    )
    for name in [name for name in found if _stem(name)]:
        found.update(_companion(name, sample.columns, _REMARK))
    # An object that is a cell too, beside its dotted columns, holds what they hold.
    wholes = {name[:at] for name in found for at, mark in enumerate(name) if mark == "."}
    found.update(name for name in wholes if not is_interaction(name))
    if tool := find_tool(sample):
        found = (found - set(tool.interaction_columns)) | set(tool.judgement_columns)
    return [name for name in sample.columns if name in found]


def exported_columns(columns: Sequence[str]) -> list[str]:
    """Those that a kappalab export or sheet added. A "label" that stands before them is the file's
    own, and so is a "note" in an export from before they had notes and reasons."""
    starts = [max(at - 1, 0) for at, name in enumerate(columns) if _ONLY_EXPORTED.fullmatch(name)]
    stamps = [at for at, name in enumerate(columns) if _STAMP.fullmatch(name)]
    for stamp in stamps:
        labels = (at for at in range(stamp) if _LABEL.fullmatch(columns[at]))
        starts.append(max(labels, default=stamp))
    added = columns[min(starts, default=len(columns)) :]
    has_words = bool(stamps) or any(":" in name and _WORDS.fullmatch(name) for name in added)
    return [n for n in added if _EXPORTED.fullmatch(n) or (has_words and _WORDS.fullmatch(n))]


def with_wholes(
    parts: Collection[str], columns: Sequence[str], read: Callable[[str], pl.Series]
) -> set[str]:
    """These columns, and the objects that hold them, as "output" may hold "output.ok"."""
    named = (name for name in columns if any(part.startswith(f"{name}.") for part in parts))
    return {
        *parts,
        *(name for name in named if unnamed_text(read(name)).str.starts_with("{").any()),
    }


def _holds_verdicts(column: pl.Series) -> bool:
    terms = terms_of(column.name)
    if holds_outcomes(column):
        return True
    if terms & (_REASON | _REMARK) or is_interaction(column.name):
        return False
    return holds_worded_verdicts(column, is_named_so=bool(terms & _JUDGEMENT))


def outcome_columns(sample: pl.DataFrame) -> list[str]:
    """The columns that could serve as labels or as a recorded judge."""
    scaled = scale_columns(sample)
    return [column.name for column in sample if column.name in scaled or _holds_verdicts(column)]


def verdict_columns(sample: pl.DataFrame) -> list[str]:
    """The judgements that hold passes and fails."""
    return [name for name in judgement_columns(sample) if _holds_verdicts(sample[name])]


def scale_columns(sample: pl.DataFrame) -> list[str]:
    """The judgements that hold grades, classes or sides, and not passes and fails."""
    return [
        name
        for name in judgement_columns(sample)
        if not _telling_terms(name) & (_REASON | _REMARK | _ABOUT)
        and not _holds_verdicts(sample[name])
        and scale_of(sample[name])
    ]


def pair_columns(columns: Sequence[str]) -> tuple[str, ...]:
    """The first two that are named as sides, such as "output_a" and "output_b", if any are."""
    by_stem: dict[str, list[str]] = {}
    for name in columns:
        if _SIDE.fullmatch(name):
            by_stem.setdefault(name[:-1], []).append(name)
    return next((tuple(sorted(names)) for names in by_stem.values() if len(names) == 2), ())


def score_columns(sample: pl.DataFrame) -> list[str]:
    return [
        column.name
        for column in sample
        if "id" not in terms_of(column.name)
        and (numbers := as_numbers(column)) is not None
        and numbers.count()
        and not holds_outcomes(column)
    ]


def _are_names(cells: pl.Series) -> bool:
    """And no system prompts."""
    return not cells.str.contains(r"(\S+\s+){4}|[.!]$").any()


def text_columns(sample: pl.DataFrame) -> list[str]:
    """The columns worth reading: an interaction's fields and any prose, but no ids, and not
    the names of batches or systems."""

    def is_text(column: pl.Series) -> bool:
        cells = clipped(column).drop_nulls()
        terms = terms_of(column.name)
        prose = cells.str.contains(r"\s|://").sum() > len(cells) / 2
        if column.name == BATCH or (terms - {"kappalab", "name"} in _MAKERS and _are_names(cells)):
            return False
        return "id" not in terms and (prose or bool(terms & _INTERACTION))

    attached = attachment_columns(sample)
    return [column.name for column in sample if column.name in attached or is_text(column)]
