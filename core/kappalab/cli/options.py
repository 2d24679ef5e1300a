"""The arguments and the groups of options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kappalab import scales
from kappalab.cli.groups import Group
from kappalab.domain import Aggregate, InputError, Meanings, NoVerdictRule, Pairs
from kappalab.judges.spec import SPELLINGS
from kappalab.runner.options import RunOptions
from kappalab.tables.formats.options import ReadOptions
from kappalab.workspace.scripting.description import Description, GoalChanges

_TABLE = "A CSV, TSV, JSON, JSON Lines, Parquet, Excel or .eval file, or a ZIP with one."
File = Annotated[Path, Argument(metavar="FILE", help=_TABLE)]
OptionalFile = Annotated[Path | None, Argument(metavar="FILE", help=_TABLE)]
Db = Annotated[
    str | None,
    Option(metavar="PATH_OR_URL", help="The workspace. Default: $KAPPALAB_DB, else kappalab.db."),
]
Name = Annotated[
    str | None,
    Option("--name", metavar="NAME", help="The check's name. With no FILE: the one used last."),
]
AsJson = Annotated[bool, Option("--json", help="Print the results as JSON.")]
LabelColumns = Annotated[
    list[str] | None,
    Option("--labels", metavar="COLUMN", help="A column of labels. Repeats, one a reviewer."),
]
InteractionType = Annotated[
    str | None,
    Option(
        "--type",
        metavar="TYPE",
        help="qa, summarization, generation, classification, extraction, agent or other. "
        "Default: the one that the columns suggest.",
    ),
]
ScaleText = Annotated[
    str | None,
    Option(
        "--scale",
        metavar="SCALE",
        help="Grades as 1-5 or 'poor<fair<good', classes as billing,refund,other, or pairwise. "
        "Default: pass/fail.",
    ),
]
Attach = Annotated[
    list[str] | None,
    Option(
        "--attach",
        metavar="COLUMN",
        help="A column of images or PDFs: bytes, data URIs, or paths in FILE's folder. Repeats.",
    ),
]
Concurrency = Annotated[int, Option(metavar="N", help="Calls under way at once, for each judge.")]
BatchSize = Annotated[int, Option(metavar="N", help="Rows in one call. They can sway each other.")]


def reading(
    separator: Annotated[
        str | None, Option(metavar="CHARACTER", help="What stands between cells, or 'tab'.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text's encoding, such as cp1252.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet, or the JSON key, that holds the rows.")
    ] = None,
    header_row: Annotated[
        int | None, Option(metavar="N", help="The row with the columns' names, from 1.")
    ] = None,
    quotes: Annotated[
        bool | None,
        Option("--quotes/--no-quotes", help="Double quotes enclose cells, or are text."),
    ] = None,
) -> ReadOptions:
    return ReadOptions(separator, encoding, sheet, header_row, quotes)


def meanings(
    pass_values: Annotated[
        list[str] | None,
        Option("--pass-value", metavar="CELL", help="A label or verdict meaning pass. Repeats."),
    ] = None,
    fail_values: Annotated[
        list[str] | None,
        Option("--fail-value", metavar="CELL", help="A label or verdict meaning fail. Repeats."),
    ] = None,
    neither_values: Annotated[
        list[str] | None,
        Option("--neither-value", metavar="CELL", help="One meaning neither of them. Repeats."),
    ] = None,
) -> Meanings:
    return Meanings(tuple(pass_values or ()), tuple(fail_values or ()), tuple(neither_values or ()))


ReadGroup = Annotated[ReadOptions, Group(reading)]
MeaningsGroup = Annotated[Meanings, Group(meanings)]


def _pairs(option: str, texts: list[str] | None, form: str) -> Pairs:
    parts = [text.partition("=") for text in texts or ()]
    if bare := [key for key, equals, _ in parts if not equals]:
        raise InputError(f'{option} is "{bare[0]}". Write {form}.')
    return tuple((key.strip(), value) for key, _, value in parts)


def mapping(
    fields: Annotated[
        list[str] | None,
        Option("--field", metavar="FIELD=COLUMN", help="Which column holds a field. Repeats."),
    ] = None,
) -> Pairs:
    return _pairs("--field", fields, "FIELD=COLUMN, as in output=answer")


FieldsGroup = Annotated[Pairs, Group(mapping)]


def description(
    judges: Annotated[
        list[str] | None,
        Option(
            "--judge",
            metavar="SPEC",
            help=f"One of {SPELLINGS}. Repeats.",
        ),
    ] = None,
    prompt: Annotated[
        str | None, Option(metavar="TEXT", help="What a row must do to pass.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="A column that judges read. Repeats."),
    ] = None,
    interaction_type: InteractionType = None,
    property_name: Annotated[
        str | None,
        Option(
            "--property",
            metavar="NAME",
            help="A ready check, such as grounded-in-context, in place of --prompt and --column.",
        ),
    ] = None,
    *,
    fields: FieldsGroup,
    check_file: Annotated[
        Path | None,
        Option("--check", metavar="TOML", help="A check as a file. Other options outrank it."),
    ] = None,
    aggregate: Annotated[
        Aggregate | None,
        Option(
            case_sensitive=False,
            metavar="majority|all|any",
            help="How verdicts become the panel's. Default: majority.",
        ),
    ] = None,
    no_verdict: Annotated[
        NoVerdictRule | None,
        Option(
            case_sensitive=False,
            metavar="exclude|fail",
            help="What no verdict counts as. Default: exclude.",
        ),
    ] = None,
    words: MeaningsGroup,
    scale: ScaleText = None,
    pair: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The column of side A, then that of side B."),
    ] = None,
    pass_from: Annotated[
        str | None, Option(metavar="VALUE", help="Also read grades as pass/fail, from this one up.")
    ] = None,
    rubric: Annotated[
        list[str] | None,
        Option(metavar="VALUE=TEXT", help="What a value means, for judges and reviewers. Repeats."),
    ] = None,
    attach: Attach = None,
) -> Description:
    return Description(
        judges=tuple(judges or ()),
        prompt=prompt or "",
        columns=tuple(columns or ()),
        type=interaction_type,
        property=property_name,
        fields=fields,
        check_file=check_file,
        aggregate=aggregate,
        no_verdict=no_verdict,
        meanings=words,
        scale=None if scale is None else scales.parse(scale),
        pair=tuple(pair or ()),
        pass_from=pass_from,
        rubric=_pairs("--rubric", rubric, "VALUE=TEXT, as in '5=Every claim is supported'"),
        attach=tuple(attach or ()),
    )


def running(
    concurrency: Concurrency = RunOptions.concurrency,
    batch_size: BatchSize = RunOptions.batch_size,
    repeats: Annotated[
        int, Option(metavar="N", help="Ask each LLM N times, to see how often it flips.")
    ] = RunOptions.repeats,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Stop before spending more than this.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Judge only N rows, labelled ones first.")
    ] = None,
    labelled_only: Annotated[
        bool, Option("--labeled-only", "--labelled-only", help="Judge only rows that have a label.")
    ] = False,
    retry: Annotated[
        bool, Option("--retry", help="Ask again for the rows without a verdict.")
    ] = False,
    queue: Annotated[
        bool, Option("--queue", help="Leave the calls to `kappalab worker`s, and wait for them.")
    ] = False,
    settle: Annotated[
        bool,
        Option(
            "--settle",
            help="Ask the judges in the order given, and stop once the panel's verdict is settled.",
        ),
    ] = False,
    provider_batch: Annotated[
        bool,
        Option(
            "--provider-batch",
            help="Use OpenAI's and Anthropic's batch services: half price, within 24 hours.",
        ),
    ] = False,
) -> RunOptions:
    return RunOptions(
        concurrency,
        batch_size,
        repeats,
        max_cost,
        sample,
        labelled_only,
        retry,
        settle=settle,
        queue=queue,
        provider_batch=provider_batch,
    )


def goal(
    target_kappa: Annotated[
        float | None, Option(metavar="X", help="The kappa that earns trust. Default: 0.6.")
    ] = None,
    false_pass_weight: Annotated[
        float | None,
        Option(metavar="X", help="How many false fails a false pass is as bad as. Default: 1."),
    ] = None,
    group: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Rows that share its value are not independent."),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Slice by COLUMN, length:COLUMN or class:COLUMN. Repeats."),
    ] = None,
) -> GoalChanges:
    return GoalChanges(target_kappa, false_pass_weight, group, tuple(by or ()))


RunGroup = Annotated[RunOptions, Group(running)]
GoalGroup = Annotated[GoalChanges, Group(goal)]


@dataclass(frozen=True)
class Script:
    """A check on a file, as a command line gives it."""

    description: Annotated[Description, Group(description)]
    reading: ReadGroup
    name: Name = None
    db: Db = None


ScriptGroup = Annotated[Script, Group(Script)]


@dataclass(frozen=True)
class Outputs:
    as_json: AsJson = False
    report: Annotated[
        Path | None, Option(metavar="OUT", help="Write a report here: .html, .md or .json.")
    ] = None
    min_kappa: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if kappa is lower.")
    ] = None
    max_false_pass_rate: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if more of the fails are passed.")
    ] = None
    max_false_fail_rate: Annotated[
        float | None, Option(metavar="X", help="Exit with 1 if more of the passes are failed.")
    ] = None
    min_labels: Annotated[
        int | None, Option(metavar="N", help="Exit with 1 if fewer labels count.")
    ] = None
    sure: Annotated[
        bool, Option("--sure", help="Hold each interval's worse end to the gate's limits.")
    ] = False
    baseline: Annotated[
        Path | None, Option(metavar="JSON", help="Show what has drifted since this report.")
    ] = None


OutputsGroup = Annotated[Outputs, Group(Outputs)]


def require_labels(file: Path, labels: list[str] | None) -> list[str]:
    if not labels:
        raise InputError(f'Name the column of "{file}" that holds the labels: --labels COLUMN.')
    return labels
