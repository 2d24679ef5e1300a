"""Scan the pages and reports with axe-core: python -m scripts.accessibility [SCENE...]

It needs npm and Chromium, and exits with 1 if a view has a serious or critical violation.
"""

import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import tomli_w
from playwright.sync_api import expect

from benchmarks.processes import chromium
from kappalab.domain import Label, Panel, Queue, Role, View
from kappalab.workspace.defining import checks
from kappalab.workspace.demo import add_demo, add_reference_labels
from kappalab.workspace.labelling import invitations, label_log, queues
from kappalab.workspace.reading import notes, reader
from scripts.doc_pictures import SIZE, failures, open_tab, stage
from tests.browser.driver import PAGES, choose, click, fill, go, settle, shown_key, sign_in, visit
from tests.browser.provider import ANN, BOB, OWNER, Provider
from tests.files import pdf, png
from tests.samples import add_check, give
from tests.scaled import check_on
from tests.stand_in import StandIn
from tests.topics import GOOD, proposing, weak_check

AXE = "axe-core@4.14.1"
SCAN = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))"""
BELOW_THE_FOLD = """() => Math.max(0, ...[...document.querySelectorAll("body *")]
    .filter((pane) => getComputedStyle(pane).overflowY === "auto")
    .map((pane) => pane.scrollHeight - pane.clientHeight))"""
# The reports are always light, and a plain page has whichever theme the browser asks for.
HAS_THEME = """theme => [...document.querySelectorAll(".stApp")]
    .every((app) => getComputedStyle(app).colorScheme === theme)"""
IS_DRAWN = """() => [...document.querySelectorAll(".stPlotlyChart, .chart")]
    .every((chart) => !chart.checkVisibility() || chart.querySelector(".main-svg"))"""

# A scene takes a person's steps, and yields a name wherever there is a view to scan.


def _unfold(page):
    within = page.get_by_role("dialog") if page.get_by_role("dialog").count() else page
    folded = within.locator("details:not([open]) > summary").filter(visible=True)
    while folded.count():
        folded.first.click()
        settle(page)


def _tabs(page, name):
    """Each tab of the page, or else the page, with all that is folded opened."""
    for tab in page.get_by_role("tab").all_inner_texts() or [None]:
        if tab:
            open_tab(page, tab)
        _unfold(page)
        yield f"{name}, {tab}" if tab else name


def _pages(page, app, names=PAGES):
    for name in names:
        link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=name)
        if link.count():  # quicker than loading the page
            link.click()
            page.wait_for_url(f"**/{name}*")
            settle(page)
        else:
            visit(page, f"{app.url}/{name}")
        yield from _tabs(page, name)


def _over(page, *buttons):
    """The dialog or menu that each button opens."""
    for button in buttons:
        click(page, button)
        expect(page.get_by_role("dialog")).to_be_visible()
        _unfold(page)
        yield button
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog")).to_have_count(0)
        settle(page)


def _opened_row(page):
    open_tab(page, "Browse")
    page.get_by_role("radio", name="With verdicts").click()
    settle(page)
    page.get_by_role("option").nth(1).click()
    settle(page)
    _unfold(page)
    yield "rows, a row with its verdicts"


def _report(page, button="Download HTML"):
    """The file that the button gives, in place of the app."""
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    with TemporaryDirectory() as folder:
        download.value.save_as(path := Path(folder, "report.html"))
        page.goto(path.as_uri())
    yield download.value.suggested_filename


def empty(ws, page, app):
    yield from _pages(page, app)


def unlabelled(ws, page, app):
    add_demo(ws, "systems")
    yield from _pages(page, app, ["compare", "improve", "quality", "report"])


def demo(key, ws, page, app):
    check = add_demo(ws, key)
    yield from _pages(page, app, ["label"])  # while rows are left to label
    add_reference_labels(ws, check)
    yield from _pages(page, app, [name for name in PAGES if name != "label"])
    go(page, "Rows")
    yield from _opened_row(page)
    go(page, "Report")
    yield from _report(page)


def quality(ws, page, app):
    add_reference_labels(ws, add_demo(ws, "systems"))
    for tab in ("Systems", "Over time"):
        visit(page, f"{app.url}/quality")
        open_tab(page, tab)
        yield from _report(page, "Download the report")


def several(ws, page, app):
    add_reference_labels(ws, add_demo(ws, "extraction"))
    yield from _pages(page, app, ["checks", "label"])
    visit(page, f"{app.url}/report")
    page.get_by_text("Cover all").click()
    settle(page)
    yield "report"
    yield from _report(page)


def reading(ws, page, app):
    add_demo(ws, "agent")
    visit(page, f"{app.url}/rows")
    click(page, "Start reading")
    yield "the reader"
    failures(ws, page, app.url)
    _unfold(page)
    yield "what goes wrong"
    yield from _over(page, "Merge…", "Split…")
    go(page, "Report")
    yield from _report(page)


def proposals(ws, page, app):
    dataset = add_demo(ws, "agent").dataset
    for n, row in enumerate(leaf.row for leaf in reader.serve(ws, dataset).rows):
        note = ("invents a policy", "wrong order number")[n % 2]
        read = notes.Jotting(row.key, dataset.id, row.key, row.content_hash, note, (), (), True)
        notes.record(ws, [read])
    visit(page, f"{app.url}/rows")
    open_tab(page, "What goes wrong")
    click(page, "Propose tags")
    yield "the dialog"
    choose(page, "Group the notes by", "Similar wording (no LLM)")
    click(page, "Propose")
    expect(page.get_by_text("Do these tags fit the notes?")).to_be_visible()
    yield "the tags"


def classes(ws, page, app):
    topics = tuple(f"topic {letter}" for letter in "abcdefghijkl")
    check = check_on(ws, topics, 60)
    yield from _pages(page, app, ["checks", "label"])
    page.keyboard.type("top")
    yield "label, with a name half typed"
    for n in range(50):
        give(ws, check, str(n), topics[n % len(topics)])
    yield from _pages(page, app, ["compare", "report"])
    yield from _report(page)


def attachments(ws, page, app):
    rows = pl.DataFrame({"photo": [png()], "bill": [pdf()], "judge": [True]})
    add_check(ws, rows, Panel(("column:judge",), "They match."), view=View(also=("photo", "bill")))
    yield from _pages(page, app, ["rows", "label"])


def signing_in(ws, page, app):
    add_demo(ws)
    with Provider() as provider:
        members = {"owners": [OWNER], "reviewers": [ANN]}
        (secrets := app.db.parent / ".streamlit" / "secrets.toml").parent.mkdir()
        secrets.write_text(tomli_w.dumps({"auth": provider.auth(), "kappalab": members}))
        app.kill()
        visit(page, app.start().url)
        yield "the door"
        sign_in(page, BOB)
        yield "no member"
        page.get_by_role("button", name="Sign out").click()
        sign_in(page, ANN)
        yield from _pages(page, app, ["label", "rows"])


def dialogs(ws, page, app):
    add_reference_labels(ws, add_demo(ws))
    visit(page, f"{app.url}/rows")
    yield from _over(page, "Filter", "Sort", "Download", "Label as someone else")
    go(page, "Compare")
    yield from _over(page, "Target kappa")
    go(page, "Label")
    yield from _over(page, "Options")
    go(page, "Checks")
    _unfold(page)
    yield from _over(page, "Add a judge", "Delete check")
    click(page, "New check")
    yield from _tabs(page, "a new check")


def disputes(ws, page, app):
    check = add_demo(ws)
    keys = [row.key for row in queues.serve(ws, check, Queue.RANDOM).rows[:30]]
    for name, n_passes in (("Ann", 15), ("Bo", 18)):
        labels = {key: Label.PASS if n < n_passes else Label.FAIL for n, key in enumerate(keys)}
        given = [label_log.Submission(name + k, check.id, k, labels[k]) for k in keys]
        label_log.record(ws.acting_as(name, Role.OWNER), given)
    visit(page, f"{app.url}/disputes")
    shown_key(page)
    yield from _tabs(page, "disputes")
    yield from _pages(page, app, ["compare"])


def improve(ws, page, app):
    check = weak_check(ws)
    checks.save(ws, replace(check, id=0, name="Another"))
    checks.use(ws, check)
    visit(page, f"{app.url}/checks")
    yield "checks, before a run"
    yield from _over(page, "Options", "Run every check", "Try on 3 rows")
    go(page, "Improve")
    click(page, "Start improving")
    click(page, "Save and run on labelled rows")
    expect(page.get_by_text("not yet judged")).to_have_count(0)
    settle(page)
    yield "version 1"
    yield from _over(page, "Suggest a better prompt", "Change the criterion")
    click(page, "Suggest a better prompt")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_role("button", name="Reject")).to_be_visible()
    _unfold(page)
    yield "a suggestion"
    click(page, "Reject")
    fill(page, "Prompt", GOOD)
    click(page, "Save and run on labelled rows")
    expect(page.get_by_text("Version 2").first).to_be_visible()
    expect(page.get_by_text("not yet judged")).to_have_count(0)
    yield from _tabs(page, "version 2")


def invited(ws, page, app):
    check = add_demo(ws, "grades")
    page.goto(f"{app.url}/label")
    yield "no link"
    entrance = f"{app.url}/enter?token={invitations.invite(ws, 'Ann', [check], n_rows=1)}"
    visit(page, entrance)
    shown_key(page)
    yield "first row"
    page.keyboard.press("3")
    expect(page.get_by_text("Thank you")).to_be_visible()
    settle(page)
    yield "goal reached"
    invitations.revoke(ws, *invitations.every(ws, check.dataset))
    page.goto(entrance)
    yield "revoked link"


def inviting(ws, page, app):
    add_demo(ws)
    visit(page, re.search(r"owner's link: (\S+)", app.log.read_text())[1])
    go(page, "Label")
    click(page, "Invite")
    _unfold(page)
    yield "the form"
    fill(page, "Their name", "Ann")
    click(page, "Make the link")
    yield "the link"


SHARED = (invited, inviting)
OTHERS = (
    *(empty, unlabelled, quality, several, reading, proposals, classes, attachments, dialogs),
    *(disputes, improve, signing_in, *SHARED),
)
SCENES = {key: partial(demo, key) for key in ("qa", "grades", "pairs", "agent", "systems")}
SCENES |= {scene.__name__: scene for scene in OTHERS}


def fetch_axe():
    with TemporaryDirectory() as folder:
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, AXE], check=True)
        return Path(folder, "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8")


def _violations(page, theme):
    page.emulate_media(color_scheme=theme)
    page.wait_for_function(HAS_THEME, arg=theme)
    page.wait_for_function(IS_DRAWN)
    for rule in page.evaluate(SCAN):
        for node in rule["nodes"]:
            why = node["failureSummary"].splitlines()[1].strip()
            yield f"{theme}, {rule['impact']}, {rule['id']}: {node['html'][:200]!r} {why}"


def scan(page, axe):
    """A line for each element at fault, in each theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(axe)
    page.mouse.move(0, 0)
    found = []
    # axe skips the contrast of text that has scrolled out of a pane, so the window grows to hold
    # it. The rules on panes that scroll need the usual size.
    if more := page.evaluate(BELOW_THE_FOLD):
        found += _violations(page, "light")
        page.set_viewport_size(SIZE | {"height": SIZE["height"] + more})
    for theme in ("dark", "light"):
        found += _violations(page, theme)
    page.set_viewport_size(SIZE)
    return list(dict.fromkeys(found))


def main(names):
    if unknown := set(names) - set(SCENES):
        return f"There is no scene {min(unknown)}. Choose from: {', '.join(SCENES)}."
    axe, counts = fetch_axe(), []
    with StandIn(proposing(GOOD)) as llm, chromium() as browser:
        os.environ.update(llm.env)
        for name in names:
            with stage(browser, share=SCENES[name] in SHARED) as (ws, page, app):
                for view in SCENES[name](ws, page, app):
                    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
                    counts.append(len(found := scan(page, axe)))
                    mark = "FAIL" if found else "ok"
                    print(f"{mark:4} {name}: {view}", *found, sep="\n     ", flush=True)
    print(f"{AXE}: {sum(counts)} serious or critical in {len(counts)} views, each light and dark")
    return int(any(counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SCENES))
