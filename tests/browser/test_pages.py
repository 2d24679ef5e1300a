import http.client
import socket

import pytest
from playwright.sync_api import expect

from tests.browser.driver import (
    ROOT,
    all_saved,
    click,
    click_mark,
    go,
    settle,
    shown_key,
    visit,
)

HOSTILE = "<b>x</b> ![i](/i.png) $a$ :red[r] :smile: **s** -> www.a.example"


@pytest.fixture
def labelled(add_check):
    """Both judges pass row 2 wrongly; only the second fails row 1 wrongly."""
    return add_check(
        {
            "text": ["first row", "second row", "third row", "fourth row"],
            "gold": ["pass", "fail", "fail", "pass"],
            "judge_a": ["pass", "pass", "fail", ""],
            "reason_a": ["fine", "looked right", "wrong", "could not say"],
            "judge_b": ["fail", "pass", "fail", "pass"],
        },
        ["column:judge_a", "column:judge_b"],
        imported=(("gold", "gold"),),
    )


def test_cells_and_charts_lead_to_their_rows_on_the_page_and_in_the_report_offline(
    page, new_page, start_app, labelled, tmp_path
):
    visit(page, f"{start_app().url}/compare")

    def lists(*texts):
        expect(page.get_by_role("heading", name="Rows", exact=True)).to_be_visible()
        for text in texts:
            expect(page.get_by_test_id("stMain").get_by_text(text).first).to_be_visible()
        expect(page.get_by_role("option", selected=True)).to_contain_text(texts[0])
        page.go_back()
        expect(page.get_by_role("heading", name="Compare", exact=True)).to_be_visible()
        settle(page)

    click(page, "false pass")
    lists("second row", "looked right")
    click(page, "1 labelled row with no verdict")
    lists("fourth row", "no verdict (empty cell)", "could not say")
    for _ in range(2):
        click_mark(page, ".barlayer .trace:nth-child(2) .point:nth-child(3) path")
        lists("first row", "judge_b against label")
    click_mark(page, "[class*='st-key-Do-the-judges'] .point")
    lists("first row", "Against column")
    page.get_by_role("tab", name="Disagreements").click()
    page.get_by_text("Show their verdicts").click()
    settle(page)
    click_mark(page, ".scatterlayer .point")
    lists("second row")

    go(page, "Report")
    with page.expect_download() as event:
        click(page, "Download HTML")
    event.value.save_as(tmp_path / "report.html")
    reader = new_page()
    reader.context.set_offline(True)
    reader.goto((tmp_path / "report.html").as_uri())
    expect(reader.locator("header .chart .barlayer .point")).to_have_count(2)
    expect(reader.locator("section .chart").first.locator(".point")).to_have_count(3)
    click_mark(reader, "section:has-text('On which rows') .scatterlayer .point")
    expect(reader.locator(":target")).to_contain_text("second row")


def test_users_text_stays_text_on_every_page(page, start_app, add_check):
    add_check(
        {
            HOSTILE: [f"{HOSTILE} 1", f"{HOSTILE} 2"],
            "judge": ["pass"] * 2,
            "other": ["fail"] * 2,
            "reason": [HOSTILE] * 2,
        },
        ["<b>x</b> $a$ ![i](/i.png)=column:judge", "column:other"],
        shown=(HOSTILE,),
        name=HOSTILE,
        criterion=HOSTILE,
    )
    visit(page, f"{start_app().url}/label")
    shown_key(page)
    page.keyboard.press("p")
    all_saved(page)
    main = page.get_by_test_id("stMain")
    for name in ("Label", "Data", "Checks", "Report", "Compare"):
        go(page, name)
        assert name != "Data" or HOSTILE in main.inner_text().replace("\u2060", "")
        expect(main.get_by_text("<b>x</b>").first).to_be_visible()
        expect(main.locator("img, .katex, a[href*=example], b:text-is('x')")).to_have_count(0)
    click(page, "false fail")
    expect(page.get_by_role("option")).to_contain_text(HOSTILE[:20])
    expect(page.locator("#fields").last).to_contain_text(HOSTILE[:20])
    expect(main.locator("img, .katex, a[href*=example], b:text-is('x')")).to_have_count(0)


@pytest.mark.parametrize("command", [("kappalab",), ("streamlit", "run", str(ROOT / "app.py"))])
def test_the_app_answers_on_127_0_0_1_alone_and_to_its_own_name(start_app, command):
    app = start_app(command=command)

    def status(host):
        connection = http.client.HTTPConnection("127.0.0.1", app.port)
        connection.request("GET", "/label", headers={"Host": host})
        return connection.getresponse().status

    assert (status("localhost"), status("elsewhere.example")) == (200, 400)
    with socket.socket() as other:
        # Had the app taken every interface, it would hold this port on this address as well.
        other.bind(("127.0.0.2", app.port))
