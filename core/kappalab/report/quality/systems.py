"""Is one system better than another?"""

from kappalab.calc.findings import Findings
from kappalab.calc.quality.systems import FEWEST_ITEMS, Choice, Comparison, Pair
from kappalab.domain import Check, Estimate
from kappalab.phrases import counted, uncapitalised
from kappalab.report.charts import quality as charts
from kappalab.report.quality import measures
from kappalab.report.quality.measures import gap
from kappalab.report.sections.brief import Brief, Gist
from kappalab.report.sections.section import Section

_QUESTION = "Which system is better?"
_RULE = "Rule on the ties"


def leading_pair(found: Comparison, names: tuple[str, str] | None = None) -> Pair:
    """Of these two, or else of the first two by rank, with the one that leads as `a`."""
    order = [system.name for system in found.ranked]
    a, b = sorted(names, key=order.index) if names else order[:2]
    return found.pair(a, b)


def _unit(found: Comparison) -> str:
    return "row of each system" if found.items is None else "item"


def _many(number: int, found: Comparison, adjective: str = "") -> str:
    noun, _, rest = _unit(found).partition(" ")
    return f"{counted(number, f'{adjective} {noun}'.strip())} {rest}".strip()


def _as_judged(pair: Pair, found: Comparison) -> str:
    if pair.judged_difference is None:
        return ""
    if not pair.judged_difference:
        return f"{pair.a} and {pair.b} are level"
    ahead = pair.a if pair.judged_difference > 0 else pair.b
    return f"{ahead} leads by {gap(abs(pair.judged_difference), found.measure)}"


def _labelled(pair: Pair, found: Comparison) -> str:
    """Items, where each label is one half of one. The estimate takes in lone labels too."""
    counts = {found.systems[found.place(name)].n_labeled for name in (pair.a, pair.b)}
    moves = found.moves(pair.a, pair.b, by_labels=True)
    if moves and counts == {moves.n_items}:
        return counted(moves.n_items, "labelled item")
    at_least = "at least " if len(counts) > 1 else ""
    return f"{at_least}{counted(min(counts), 'labelled row')} of each system"


def _answer(pair: Pair, found: Comparison) -> tuple[str, str]:
    if not isinstance(difference := pair.difference, Estimate):
        judged = _as_judged(pair, found)
        grounds = f"as judged, {judged}, but that is unverified." if judged else ""
        missing = f"{pair.a} and {pair.b} both need labels before they can be compared."
        step = _RULE if pair.wants_rulings else f"Label {_many(pair.more_labels, found)}"
        return step, grounds or missing
    by, labelled = gap(difference, found.measure), _labelled(pair, found)
    if pair.decision is Choice.A:
        than = f" than {pair.b}" if len(found.systems) > 2 else ""
        return f"{pair.a} is better{than}", f"by {by}, on {labelled}."
    lead = f"{pair.a} leads {pair.b} by {by}, on {labelled}"
    if difference.n_rows < FEWEST_ITEMS:
        why = f", and nothing is decided on fewer than {FEWEST_ITEMS}."
    elif difference.low > 0:
        why = ". A winner needs more room than that, since repeated looks favour chance."
    else:
        why = ", which may be chance."
    if pair.wants_rulings:
        return _RULE, f"{lead}{why} The reviewers tie on every row that is left."
    if not pair.n_open and not pair.n_ties:
        decision = "Too close to call" if pair.decision is Choice.TOO_CLOSE else "Too few rows"
        return decision, f"{lead}{why} Every row is labelled, so only more rows can tell."
    if pair.decision is Choice.TOO_CLOSE:
        return "Too close to call", f"{lead}, so any difference is small."
    return f"Label about {_many(pair.more_labels, found, 'more')}", lead + why


def _standing(found: Comparison, has_judges: bool) -> list[dict[str, str]]:
    lines = []
    for system in found.ranked:
        line = {"System": system.name} | measures.line(system, found.measure, has_judges)
        if len(found.systems) > 2:
            own = [pair for pair in found.pairs if system.name in (pair.a, pair.b)]
            wins = (p.decision is (Choice.A if p.a == system.name else Choice.B) for p in own)
            line["Clearly better than"] = f"{sum(wins)} of {len(own)}"
        lines.append(line)
    return lines


def _on_sides(check: Check) -> str:
    """What a win rate assumes."""
    if not check.panel.scale.is_pairwise:
        return ""
    a, b = check.panel.scale.pair
    if column := check.goal.system_column:
        return f' It is assumed that "{column}" made "{a}", and that one system made all of "{b}".'
    return f' It is assumed that one system made all of "{a}", and another all of "{b}".'


def ranking(check: Check, found: Comparison, findings: Findings) -> Section:
    meaning = measures.assumption(findings, "system") + _on_sides(check)
    if found.items is not None:
        meaning += " Two intervals may overlap though the difference, item by item, is clear."
    if len(found.systems) > 2:
        meaning += f" Decisions allow for the {len(found.pairs):,} comparisons; intervals do not."
    return Section(
        "How good is each system?",
        meaning=meaning,
        charts=lambda: [charts.systems(found)],
        tables=[_standing(found, bool(findings.verdicts))],
    )


def judge_alone(found: Comparison, pair: Pair) -> list[Section]:
    if not (judged := _as_judged(pair, found)):
        return []
    answer = [f"As judged, {judged}."]
    if not isinstance(pair.favour, Estimate):
        answer.append("Without labels, nothing says whether the judge is fair to both.")
    else:
        towards = pair if pair.favour.value >= 0 else pair.turned()
        by = gap(towards.favour, found.measure) if isinstance(towards.favour, Estimate) else ""
        among = "among so many pairs " if len(found.pairs) > 1 else ""
        answer.append(
            f"The judge favours {towards.a}: against the labels, it gives {towards.a} {by} more "
            f"than {towards.b}. The estimates correct for that."
            if pair.is_favouring
            else f"It leans to {towards.a} by {by}, which {among}may be chance."
        )
    return [Section("What would the judge alone have said?", answer)]


def moved(found: Comparison, pair: Pair) -> list[Section]:
    every = {
        title: found.moves(pair.a, pair.b, by_labels)
        for title, by_labels in (("By labels", True), ("As judged", False))
    }
    lines = [
        {
            "Items": title,
            f"{pair.a} is better": f"{moves.n_better:,}",
            f"{pair.b} is better": f"{moves.n_worse:,}",
            "Level": f"{moves.n_same:,}",
        }
        for title, moves in every.items()
        if moves and moves.n_items
    ]
    return [Section("On which items do they differ?", tables=[lines])] if lines else []


def _cautions(found: Comparison, findings: Findings) -> list[str]:
    said = measures.cautions(findings, found.systems, int((found.codes < 0).sum()), "system")
    if n_unpaired := found.n_items_unpaired:
        said.append(
            f"Not every system has a row for {counted(n_unpaired, 'item')}. If the missing ones "
            "are the hard ones, a system that lacks them looks better than it is."
        )
    return said


def _gist(check: Check, pair: Pair, found: Comparison, findings: Findings) -> Gist | None:
    names = (pair.a, pair.b)
    a, b = (measures.standing(found.systems[found.place(name)], found.measure) for name in names)
    if not a and not b:
        return None
    lead = {
        Choice.A: f"{pair.a} is better than {pair.b}:",
        Choice.B: f"{pair.b} is better than {pair.a}:",
        Choice.TOO_CLOSE: f"{pair.a} and {pair.b} are too close to call:",
    }.get(
        pair.decision,
        "No system is clearly better yet:"
        if len(found.systems) == 2
        else "No system is clearly the best yet:",
    )
    title = measures.TITLES[found.measure.unit].lower()
    among = f", the first two of {len(found.systems):,} systems" if len(found.systems) > 2 else ""
    rest = f"the {title} is {a or 'unknown'} for {pair.a} and {b or 'unknown'} for {pair.b}{among}."
    return Gist(
        lead, rest, measures.assumption(findings, "system", intervals="") + _on_sides(check)
    )


def _doubt(found: Comparison) -> str:
    for pair in found.pairs:
        if pair.is_favouring and isinstance(pair.favour, Estimate):
            towards = pair if pair.favour.value >= 0 else pair.turned()
            return f"it favours {towards.a} over {towards.b}, which the estimates correct for"
    return ""


def brief(
    check: Check, findings: Findings, found: Comparison, names: tuple[str, str] | None = None
) -> Brief:
    pair, goal = leading_pair(found, names), check.goal
    warnings = _cautions(found, findings)
    return Brief(
        _QUESTION,
        *_answer(pair, found),
        warnings,
        [ranking(check, found, findings), *judge_alone(found, pair), *moved(found, pair)],
        measures.facts(check, System=goal.system_column, Item=goal.item_column),
        found.to_dict() | {"warnings": warnings},
        _gist(check, pair, found, findings),
        _doubt(found),
    )


def withheld(check: Check, reason: str) -> Brief:
    """In place of a comparison that cannot be made. Of pairs it is the first answer, since the
    commonest side would be read as the winner."""
    grounds = uncapitalised(reason)
    gist = Gist("Not known:", grounds, "") if check.panel.scale.is_pairwise else None
    return Brief(_QUESTION, "Not known", grounds, [], [], {}, {}, gist)


def gate_sentence(found: Comparison, pair: Pair, margin: float, passed: bool) -> str:
    """`pair.a` is the new system."""
    allowed = f" by more than {gap(margin, found.measure)}" if margin else ""
    claim = f"that {pair.a} is not worse than {pair.b}{allowed}"
    if not isinstance(difference := pair.difference, Estimate) or difference.n_rows < FEWEST_ITEMS:
        return f"It takes {_many(FEWEST_ITEMS, found, 'labelled')} to show {claim}."
    shows = "shows" if passed else "does not show"
    return f"The difference, {gap(difference, found.measure)}, {shows} {claim}."
