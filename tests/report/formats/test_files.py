import json
import re
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path

import polars as pl

from kappalab.domain import Label, Panel
from kappalab.report.formats.html import to_html
from kappalab.workspace.calibrating import evaluation, reports
from tests.samples import PROMPT, REVIEWS, add_check, give

MARKUP = "</script><img src=x>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        if self.tags[-1:] != ["script"]:
            self.text += data


def page_of(ws, check):
    return Page(to_html(reports.report(ws, evaluation.load(ws, check), with_rows=True)))


def test_the_page_says_what_was_measured_and_refers_to_nothing_outside(command):
    REVIEWS.write_csv("reviews.csv")
    command(
        "calibrate reviews.csv --labels human --judge column:judge_a --judge 'score:score_b>=0.5' "
        f"--prompt '{PROMPT}' --aggregate all --report out.html"
    )
    page = Page(Path("out.html").read_text(encoding="utf-8"))
    today = datetime.now().astimezone().date()
    for words in (
        "reviews.csv (7 rows)",
        PROMPT,
        "score:score_b>=0.5",
        "all. A row passes only when every judge passes it.",
        '6 labels imported from column "human"',
        f"Calibrated {today} on 4 labels of reviews.csv: kappa 0.60 (-0.24 to 0.93)",
        "REASON 3",
    ):
        assert words in page.text
    assert "REASON 4" not in page.text  # that row can still be labelled blind
    assert not page.attributes & {"src", "href", "srcset", "data", "action"}
    assert not re.search(r"@import|url\(", page.text)


def test_what_users_wrote_stays_text(ws):
    rows = pl.DataFrame({MARKUP: [MARKUP], "judge_a": ["pass"], "reason_a": [MARKUP]})
    judges = ("</script><img>=column:judge_a", "column:judge_a")
    check = add_check(ws, rows, Panel(judges, MARKUP, (MARKUP,)), name=MARKUP)
    give(ws, check, ws.rows(check.dataset).keys_at([0])[0], Label.FAIL, note=f"Note {MARKUP}")
    page = page_of(ws, check)
    assert (page.tags.count("img"), page.tags.count("script")) == (0, 2)
    assert f"Note {MARKUP}" in page.text


def test_a_check_with_no_label_and_no_verdict_has_a_report_too(ws):
    check = add_check(ws, panel=Panel(("openai:a", "openai:b"), PROMPT, ("review",)))
    assert "There are no figures yet" in page_of(ws, check).text


def test_each_of_several_checks_links_to_the_overview_and_to_the_next(ws):
    html = to_html([reports.report(ws, evaluation.load(ws, add_check(ws)))] * 2)
    main = html.partition("</main>")[0]
    links = re.findall(r'href="#(.*?)"', main)
    assert links == ["check-1", "check-2", "overview", "check-2", "overview"]
    assert set(links) == set(re.findall(r' id="(.*?)"', main))


def test_the_json_report_is_the_figures_and_what_they_are_about(command):
    REVIEWS.write_csv("reviews.csv")
    done = command(
        "calibrate reviews.csv --labels human --judge column:judge_a --json --report out.json"
    )
    written = json.loads(Path("out.json").read_text())
    about, rows = written.pop("about"), written.pop("rows")
    assert [row["key"] for row in rows] == ["r3", "r5"]
    assert written == json.loads(done.out)
    assert (about["dataset"], about["judges"]) == ("reviews.csv", ["column:judge_a"])
    assert about["labels"] == {
        "n_from_tag": 0,
        "n_given": 0,
        "n_informative": 0,
        "n_from_sheet": 0,
        "n_rulings": 0,
        "n_skipped": 0,
        "n_imported": 6,
        "columns": ["human"],
    }
