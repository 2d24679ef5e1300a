"""The whole app under Streamlit's AppTest, and the steps that a person takes in it. No JavaScript
runs: what depends on keys, charts or the browser's storage is tested in tests/browser."""

import html
import json
import re
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from streamlit.runtime import Runtime
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Html, Widget

from kappalab.workspace.defining import checks
from kappalab.workspace.judging import runs
from tests.lab import wait_until


def _plain(markdown):
    return re.sub(r"\\(.)|\*\*|\u2060", r"\1", markdown)


def _data_of(component):
    return json.loads(component.proto.json or component.proto.mixed.json)


def _read_in(fields):
    for field in fields:
        yield from (field["slot"]["title"], *field["parts"])
        yield from (piece["text"] for turn in field["turns"] for piece in turn["pieces"])


def text_of(block):
    """What a person reads in it, with the words of its charts."""
    said = []
    for node in block if hasattr(block, "children") else [block]:
        if isinstance(node, Html):
            said.append(html.unescape(re.sub("<[^>]*>", "", node.proto.body)))
        elif getattr(getattr(node, "proto", None), "component_name", "") == "kappalab_row":
            said += _read_in(_data_of(node)["fields"])
        else:
            parts = (getattr(getattr(node, "proto", None), name, "") for name in _WORDS)
            said += [_plain(part) for part in parts if isinstance(part, str)]
    return " ".join(" ".join(said).split())


_WORDS = ("label", "body", "text", "code_text", "spec")


class User:
    def __init__(self, script, files):
        self._script, self._files = script, files
        self.heard = bytearray()  # every element that was sent

    def visit(self, page=None, **query):
        """In a new session, as after a reload."""
        self.app = AppTest.from_file(self._script, default_timeout=60)
        self.app.query_params = query
        self._open_tabs = {}
        self.rerun()
        if page:
            self.go(page)

    def follow(self, page, **query):
        """A link to that page. A session starts on another, which does not count as heard."""
        self.visit(**query)
        self.heard.clear()
        self.app.switch_page(f"pages/{page.lower()}.py")
        self.app.query_params = query
        self.rerun()

    def rerun(self):
        for key, name in self._open_tabs.items():  # a browser would send these
            self.app.session_state[key] = name
        self.app.run()
        assert not self.app.exception
        for node in self._nodes():
            self.heard += node.proto.SerializeToString() if node.proto else b""

    def _nodes(self):
        return list(self.app._tree)[1:]

    @property
    def text(self):
        return text_of(self.app._tree)

    def wait_for(self, words):
        """Rerun, as a page does by itself while judges run."""

        def is_there():
            return words in self.text or time.sleep(0.3) or self.rerun()

        wait_until(is_there)

    def let_runs_end(self, ws):
        every = checks.every(ws)

        def have_ended():
            return not any(runs.is_running(ws, check) for check in every) or time.sleep(0.1)

        wait_until(have_ended)
        self.rerun()

    def go(self, page):
        self._open_tabs = {}
        self.app.switch_page(f"pages/{page.lower()}.py")
        self.rerun()

    def tab(self, key, name):
        """For tabs that draw only the open one."""
        self._open_tabs[key] = name
        self.rerun()

    def widgets(self, label):
        """Those with just this label, or else those whose label holds it."""
        every = [
            (_plain(getattr(n, "label", "")), n) for n in self._nodes() if isinstance(n, Widget)
        ]
        return [n for said, n in every if said == label] or [
            n for said, n in every if label in said
        ]

    def widget(self, label):
        found = self.widgets(label)
        assert found, f"No {label!r} in: {self.text}"
        return found[-1]

    def set(self, label, value):
        self.widget(label).set_value(value)
        self.rerun()

    def click(self, label):
        assert not self.widget(label).disabled
        self.set(label, True)

    def submit(self, button, fields):
        for label, value in fields.items():
            self.widget(label).set_value(value)
        self.click(button)

    def upload(self, label, path):
        self.set(label, (Path(path).name, Path(path).read_bytes(), "application/octet-stream"))

    def download(self, label):
        """The bytes of a file that is made on the click."""
        with patch.object(Runtime, "_instance", SimpleNamespace(media_file_mgr=self._files)):
            url = self._files.execute_deferred(self.widget(label).proto.deferred_file_id)
        return self._files._storage.get_file(url.rpartition("/")[2]).content

    @property
    def desk(self):
        """What the label view is given to show."""
        [desk] = (n for n in self.app.get("bidi_component") if "desk" in n.proto.component_name)
        return _data_of(desk)

    def listed(self, within=None):
        """The positions of the rows on screen, in the list that a container of this key holds."""
        block = self.app.main.get_by_key(within) if within else self.app.main
        [found] = (n for n in block.get("bidi_component") if "list" in n.proto.component_name)
        return [line["number"] - 1 for line in _data_of(found)["lines"]]

    @property
    def headings(self):
        """Of the fields that lie open in the desk's first row."""
        fields = self.desk["rows"][0]["fields"]
        return [
            f["slot"]["title"]
            for f in fields
            if (f["parts"] or f["turns"]) and f["slot"]["place"] != "folded"
        ]
