"""Text is never a label, a note is never lost, and no figure moves for the row on screen."""

from dataclasses import replace

from playwright.sync_api import expect

from kappalab.domain import Label, Role
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import labels
from tests.browser.driver import all_saved, click, go, reload, settle, shown_key, visit
from tests.samples import give, own_log

# Streamlit pauses longer and longer between its attempts to reach a dead server. Those pauses have
# a random part, which tells them from its time limits.
SHORT_PAUSES = """() => {
  const later = setTimeout;
  window.setTimeout = (act, ms, ...rest) => later(act, ms > 200 && ms % 100 ? 200 : ms, ...rest);
}"""


def logged(ws, check):
    return [(entry.row_key, entry.label, entry.note) for entry in own_log(ws, check)]


def test_a_note_goes_on_under_the_connection_dialog_and_no_letter_labels(
    page, start_app, ws, numbers
):
    app = start_app()
    visit(page, f"{app.url}/label")
    page.evaluate(SHORT_PAUSES)
    key = shown_key(page)
    page.keyboard.type("nsuch ")
    app.kill()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type("fussy stuff")
    app.start()
    expect(page.locator("#note")).to_be_focused()
    settle(page)
    page.keyboard.type(", perhaps\nf")
    all_saved(page)
    assert logged(ws, numbers) == [(key, "fail", "such fussy stuff, perhaps")]

    key = shown_key(page)
    app.kill()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type("nfussy")
    page.keyboard.press("Escape")
    expect(page.locator("#keys-off")).to_be_hidden()
    page.keyboard.press("p")
    app.start()
    all_saved(page)
    assert logged(ws, numbers)[1:] == [(key, "pass", "")]


def test_typing_a_name_labels_nothing_and_the_name_gets_the_rows_in_hand(
    page, start_app, ws, numbers
):
    ann = ws.acting_as("Ann", Role.OWNER)
    give(ann, numbers, "0", Label.PASS)
    visit(page, f"{start_app().url}/label")
    mine = shown_key(page)
    page.keyboard.press("f")
    all_saved(page)
    key = shown_key(page)
    expect(page.locator("#keys-off")).to_be_hidden()
    page.get_by_role("heading", name="Label", exact=True).click()
    page.keyboard.type("pf")
    expect(page.locator("#keys-off")).to_be_visible()
    passing = page.get_by_role("button", name="Pass").bounding_box()
    click(page, "Label as someone else")
    page.keyboard.type("Strauss")
    settle(page)
    page.get_by_role("textbox", name="Reviewer's name").fill("cy")
    page.mouse.click(passing["x"] + 5, passing["y"] + 5)  # the desk is not yet theirs
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    click(page, "Label as someone else")
    page.get_by_role("textbox", name="Reviewer's name").fill("ann")
    click(page, "Label under this name")
    expect(page.get_by_role("button", name="Labelling as Ann")).to_be_visible()
    expect(page.locator("#keys-off")).to_be_hidden()
    page.keyboard.press("p")
    all_saved(page)
    assert logged(ws, numbers) == [(mine, "fail", "")]
    assert logged(ann, numbers)[1:] == [(key, "pass", "")]
    assert "reviewer=ann" in page.url  # where a reload finds it


def test_labels_that_wait_under_another_spelling_arrive(page, start_app, ws, numbers):
    ann = ws.acting_as("Ann", Role.OWNER)
    give(ann, numbers, "0", Label.PASS)
    entry = {"receipt": "1-2-3", "check": numbers.id, "key": "1", "label": "fail", "note": "odd"}
    entry |= {"queue": "random", "chosenBy": None, "content": None}
    url = start_app().url
    page.goto(f"{url}/_stcore/health")
    page.evaluate(
        "([name, entry]) => localStorage.setItem(name, JSON.stringify(entry))",
        [f"kappalab:{ws.acting_as('ann', Role.OWNER).outbox}:1-2-3", entry],
    )
    visit(page, f"{url}/label?reviewer=ann")
    expect(page.get_by_role("button", name="Labelling as Ann")).to_be_visible()
    expect(page.locator("#labelled")).to_have_text("2")
    assert logged(ann, numbers)[1:] == [("1", "fail", "odd")]


def test_a_note_stays_with_its_row_through_reload_page_change_undo_and_another_tab(
    page, start_app, ws, numbers
):
    url, note = start_app().url, page.locator("#note")
    visit(page, f"{url}/label")
    first = shown_key(page)
    page.keyboard.type("none")
    reload(page)
    expect(note).to_have_value("one")
    page.keyboard.type("p")
    second = shown_key(page)
    page.keyboard.type("ntwo")
    go(page, "Data")
    go(page, "Label")
    expect(note).to_have_value("two")
    page.keyboard.press("u")
    all_saved(page)
    reload(page)
    expect(note).to_have_value("one")
    page.keyboard.type("fn")

    other = page.context.new_page()
    visit(other, f"{url}/label")
    expect(other.locator("#note")).to_have_value("two")
    page.keyboard.press("End")
    page.keyboard.type(" more")
    expect(other.locator("#note")).to_have_value("two more")
    other.keyboard.press("p")
    expect(page.locator("#keys-off")).to_be_visible()
    page.keyboard.type(" stuff")
    expect(note).to_have_value("")
    all_saved(other)
    assert logged(ws, numbers)[2:] == [(first, "fail", "one"), (second, "pass", "two more")]


def test_a_note_edited_under_my_labels_is_saved_without_a_new_label(page, start_app, ws, numbers):
    give(ws, numbers, "7", Label.FAIL, note="odd")
    visit(page, f"{start_app().url}/label")
    page.get_by_text("My labels", exact=True).click()
    settle(page)
    page.get_by_role("option").first.click()
    expect(page.locator("#row")).to_contain_text("Your label so far: fail")
    expect(page.locator("#figures")).to_be_empty()
    page.keyboard.type("n, prime\n")
    all_saved(page)
    assert labels.current(ws, numbers).note(7) == "odd, prime"
    page.locator("#note").fill("lucky")
    reload(page)
    all_saved(page)
    assert labels.current(ws, numbers).note(7) == "lucky"
    assert {label for _, label, _ in logged(ws, numbers)} == {"fail"}


def test_on_disputes_a_skip_keeps_its_reason_and_undo_outlives_a_reload(
    page, start_app, ws, numbers
):
    for key in "123":
        give(ws.acting_as("Ann", Role.REVIEWER), numbers, key, Label.PASS)
        give(ws.acting_as("Bob", Role.REVIEWER), numbers, key, Label.FAIL)
    visit(page, f"{start_app().url}/disputes")
    shown_key(page)
    page.keyboard.type("nask Bob\nsf")
    expect(page.locator("#labelled")).to_have_text("1")
    reload(page)
    assert shown_key(page) == "3"
    page.keyboard.press("u")
    assert shown_key(page) == "2"
    expect(page.locator(".opinion")).to_have_count(2)
    expect(page.locator("#labelled")).to_have_text("0")
    page.keyboard.type("pp")
    assert shown_key(page) == "1"
    expect(page.locator("#note")).to_have_value("ask Bob")


def test_with_several_checks_no_figure_moves_for_the_row_on_screen(page, start_app, ws, numbers):
    checks.save(ws, replace(numbers, id=0, name="Polite"))
    visit(page, f"{start_app().url}/label?check={numbers.id}")
    page.get_by_text("Several checks").click()
    expect(page.locator("#checks li")).to_have_count(2)
    figures = page.locator("#figures")
    before, key = figures.text_content(), shown_key(page)
    page.keyboard.press("p")
    expect(page.locator("#labelled")).to_have_text("1")
    assert figures.text_content() == before
    reload(page)
    assert (shown_key(page), figures.text_content()) == (key, before)
    page.get_by_text("Skipped", exact=True).click()
    expect(page.locator("#row")).to_contain_text("No skipped row")
    assert figures.text_content() == before
    page.get_by_text("New rows", exact=True).click()
    assert shown_key(page) == key
    page.keyboard.press("p")
    expect(figures).not_to_have_text(before)
    page.keyboard.press("u")
    expect(page.locator("#figures-wait")).to_be_visible()
    expect(figures).to_be_empty()


def test_a_second_reviewers_first_label_brings_the_link_to_disputes(page, start_app, ws, numbers):
    give(ws, numbers, "0", Label.PASS)
    visit(page, f"{start_app().url}/label?reviewer=Ann")
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name="Disputes")
    shown_key(page)
    expect(link).to_have_count(0)
    page.keyboard.type("pf")
    expect(link).to_be_visible()
    page.keyboard.press("p")
    expect(page.locator("#labelled")).to_have_text("3")
