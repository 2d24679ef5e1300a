import json

from playwright.sync_api import expect

from kappalab.store import notes as store
from kappalab.workspace.defining import checks
from kappalab.workspace.loading import datasets
from kappalab.workspace.reading import notes
from tests.browser.driver import all_saved, choose, click, go, reload, shown_key, visit
from tests.needs import shared
from tests.noting import load, numbered
from tests.samples import own_log
from tests.stand_in import StandIn

DEFINITION = "The agent hands the customer over to a person."
HANDED_OVER = "transfer_to_human_agents"


def write(page, note="", *tags):
    key = shown_key(page)
    page.keyboard.insert_text(note)
    for name in tags:
        page.locator("#tag").focus()
        page.keyboard.type(f"{name}\n")
    page.keyboard.press("Enter")
    return key


def test_traces_are_read_grouped_made_a_check_and_calibrated(page, start_app, ws):
    def answer(call):
        if "kinds of failure" not in call.text:
            return [HANDED_OVER not in "".join(row.values()) for row in call.rows]
        ids = [n for n, row in enumerate(call.rows, 1) if "person" in row["note"]]
        return json.dumps({"kinds": [{"name": "Gives up", "definition": DEFINITION, "notes": ids}]})

    def is_handed_over():
        # The end of a long chat is drawn a frame after its first screen.
        return HANDED_OVER in page.locator("#row .chat[aria-busy=false]").text_content()

    written, failing = {}, set()

    def read(n_rows):
        for _ in range(n_rows):
            shown_key(page)
            # The reader comes to mind this failure only after the tenth row.
            minds = is_handed_over() and len(written) >= 10
            note = (
                "Sends them to a person" if minds else f"Wordy {len(written)}" * (len(written) % 2)
            )
            written[write(page, note)] = note

    with StandIn(answer) as server:
        app = start_app(env=server.env)
        visit(page, app.url)
        page.locator("input[type=file]").set_input_files(
            shared("data/agents/airline_traces.json.gz")
        )
        expect(page.get_by_text("200 rows")).to_be_visible()
        go(page, "Rows")
        click(page, "Start reading")
        read(12)
        app.kill()
        read(5)
        expect(page.locator("#saved")).to_contain_text("kept in this browser")
        app.start()
        all_saved(page, "notes")
        read(13)
        all_saved(page, "notes")
        [dataset] = datasets.every(ws)
        with ws.database.read() as db:
            assert [(e.row_key, e.note) for e in store.log(db, dataset)] == list(written.items())
        assert len(written) == 30

        click(page, "Stop reading")
        click(page, "Propose tags")
        click(page, "Propose")
        click(page, "Accept these tags")
        expect(page.get_by_text("The commonest failure is “Gives up”")).to_be_visible()
        # As a finger does it: the field is left and the button pressed at the same moment.
        page.get_by_role("textbox", name="Definition").fill(f"{DEFINITION} It gives up.")
        click(page, "Make a check")
        tagged = {key for key, note in written.items() if "person" in note}
        for key in (key for key in written if key not in tagged):
            assert shown_key(page) == key
            failing.update([key] * is_handed_over())
            page.keyboard.press("f" if key in failing else "p")
        all_saved(page)
        assert tagged
        assert failing

        go(page, "Checks")
        click(page, "Add a judge")
        choose(page, "Model", "stand-in")
        click(page, "Add")
        click(page, "Save check")
        click(page, "Run judges")
        expect(page.get_by_role("button", name="Label rows")).to_be_visible()
        go(page, "Compare")
        expect(page.get_by_text("The judge agrees with 100.0% of 30 labels.")).to_be_visible()

    [check] = checks.every(ws)
    given = [(entry.row_key, entry.label) for entry in own_log(ws, check) if entry.label]
    assert sorted(given) == sorted(
        (k, "fail" if k in tagged | failing else "pass") for k in written
    )
    assert DEFINITION in server.calls[-1].text


def test_tags_are_completed_a_draft_outlives_a_reload_and_back_mends_a_row(page, start_app, ws):
    dataset = load(ws, numbered(40))
    visit(page, f"{start_app().url}/rows?reading=1")
    first = write(page, "<b>One</b>", "Late refund", "Rude")
    second = write(page, "", "ref")
    third = write(page)
    page.keyboard.type("Half a thou")
    fourth = shown_key(page)
    all_saved(page, "notes")
    reload(page)
    assert (shown_key(page), page.locator("#note").input_value()) == (fourth, "Half a thou")
    for _ in range(3):
        page.keyboard.press("Shift+Enter")
    assert shown_key(page) == first
    page.get_by_role("button", name="Take off Rude").click()
    assert [write(page) for _ in range(4)] == [first, second, third, fourth]
    all_saved(page, "notes")
    book = notes.current(ws, dataset)
    assert {f"r{p}": (book.on(p).note, list(book.on(p).tags)) for p in book.at_random} == {
        first: ("<b>One</b>", ["Late refund"]),
        second: ("", ["Late refund"]),
        third: ("", []),
        fourth: ("Half a thou", []),
    }

    click(page, "Stop reading")
    page.get_by_role("tab", name="Browse").click()
    page.get_by_placeholder("Your note on this row").fill("By hand")
    page.get_by_text("Row no. 1", exact=True).click()
    expect(page.get_by_text("By hand")).to_be_visible()
    after = notes.current(ws, dataset)
    assert (after.on(0).note, after.at_random) == ("By hand", book.at_random)


def test_a_note_goes_on_under_the_dialog_of_a_lost_connection(page, start_app, ws):
    dataset, app = load(ws, numbered(40)), start_app()
    visit(page, f"{app.url}/rows?reading=1")
    first = shown_key(page)
    page.keyboard.type("Before ")
    app.kill()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type("and after\n\n")
    app.start()
    all_saved(page, "notes")
    second = write(page, "Back again")
    all_saved(page, "notes")
    book = notes.current(ws, dataset)
    assert {f"r{p}": book.on(p).note for p in book.at_random} == {
        first: "Before and after",
        second: "Back again",
    }
