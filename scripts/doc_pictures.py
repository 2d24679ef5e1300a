"""Take the docs' pictures from the demos: python -m scripts.doc_pictures [NAME...]"""

import io
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.processes import chromium
from kappalab.demo import DEMOS, LABEL_COLUMN
from kappalab.domain import Label, Queue
from kappalab.workspace.demo import add_demo, add_reference_labels
from kappalab.workspace.labelling import invitations, label_log, queues
from kappalab.workspace.reading import notes, reader
from kappalab.workspace.session import opened
from tests.browser.driver import App, prepare, settle, shown_key, visit

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
SIZE = {"width": 1360, "height": 880}
# Model-labelled: the demo's traces that have each failure, by their numbers.
FAILURES = {
    "Claims a success that no tool shows": (14, 23, 34, 41, 42),
    "Misreads a tool's result": (6, 10, 11, 24, 43),
    "Invents a policy": (16, 17, 35, 47),
    "Cancels without asking": (13, 32, 37),
    "Gives a wrong argument": (3, 12, 31),
    "Refunds above its limit": (1, 28),
}


def open_tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()
    settle(page)


def label(ws, page, url):
    check = add_demo(ws)
    reference = dict(DEMOS["qa"].rows()["id", LABEL_COLUMN].rows())
    keys = [row.key for row in queues.serve(ws, check, Queue.RANDOM).rows[:40]]
    label_log.record(ws, [label_log.Submission(k, check.id, k, Label(reference[k])) for k in keys])
    visit(page, f"{url}/label")
    shown_key(page)


def calibrate(ws, page, url):
    add_reference_labels(ws, add_demo(ws))
    visit(page, f"{url}/compare")


def failures(ws, page, url):
    dataset = add_demo(ws, "agent").dataset
    while leaves := reader.serve(ws, dataset).rows:
        for row in (leaf.row for leaf in leaves):
            tags = [name for name, traces in FAILURES.items() if int(row.key[-2:]) in traces]
            read = notes.Jotting(row.key, dataset.id, row.key, row.content_hash, "", tags, (), True)
            notes.record(ws, [read])
    visit(page, f"{url}/rows")
    open_tab(page, "What goes wrong")


def systems(ws, page, url):
    add_reference_labels(ws, add_demo(ws, "systems"))
    visit(page, f"{url}/quality")


def watch(ws, page, url):
    systems(ws, page, url)
    open_tab(page, "Over time")


def invited(ws, page, url):
    token = invitations.invite(ws, "Ann", [add_demo(ws, "grades")])
    visit(page, f"{url}/enter?token={token}")
    shown_key(page)


PICTURES = {
    scene.__name__: scene for scene in (label, calibrate, failures, systems, watch, invited)
}


@contextmanager
def stage(browser, share=False):
    """An empty workspace, a blank page, and an app on that workspace."""
    with TemporaryDirectory() as folder:
        command = ("kappalab", "app", "--share") if share else ("kappalab",)
        app = App(Path(folder), command=command, cold=False)
        with opened(str(app.db), create=True) as ws, browser.new_page(viewport=SIZE) as page:
            prepare(page)
            app.start()
            try:
                yield ws, page, app
            finally:
                app.kill()


def take(browser, name):
    with stage(browser, share=name == "invited") as (ws, page, app):
        PICTURES[name](ws, page, app.url)
        page.mouse.move(0, 0)
        page.wait_for_timeout(2000)  # charts and fonts are drawn after the script ends
        picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with chromium() as browser:
        for name in sys.argv[1:] or PICTURES:
            take(browser, name)
