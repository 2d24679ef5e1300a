import sys
from importlib import import_module, reload
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner.script_cache import ScriptCache
from streamlit.testing.v1 import AppTest, app_test, local_script_runner
from streamlit.testing.v1.local_script_runner import require_widgets_deltas
from streamlit.testing.v1.util import patch_config_options

SETTINGS = {  # as in .streamlit/config.toml
    "browser.gatherUsageStats": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
}
COMPILED = ScriptCache()


@pytest.fixture(scope="session")
def components():
    """They register when they are imported, and each AppTest would start with none."""
    registry = BidiComponentManager()
    registry.discover_and_register_components = lambda **_: None
    with patch.object(Runtime, "_instance", SimpleNamespace(bidi_component_registry=registry)):
        for name in (
            "label.sender",
            "widgets.reading",
            "label.desk",
            "rows.row_list",
            "rows.reader",
        ):
            reload(import_module(f"kappalab.ui.{name}"))
    return registry


def _await_script(runner, timeout):
    """AppTest would wake every millisecond to see whether it has ended."""
    runner._script_thread.join(timeout)
    if not runner.script_stopped():
        require_widgets_deltas(runner, 0)  # stops it, and raises


@pytest.fixture
def as_served(components, monkeypatch):
    """AppTest with the app's settings, and with what a server makes once for all its runs."""
    monkeypatch.setattr(app_test, "BidiComponentManager", lambda: components)
    monkeypatch.setattr(app_test, "ScriptCache", lambda: COMPILED)
    monkeypatch.setattr(local_script_runner, "ScriptCache", lambda: COMPILED)
    monkeypatch.setattr(local_script_runner, "require_widgets_deltas", _await_script)
    # AppTest leaves its script as __main__, which every process forked later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    with patch_config_options(SETTINGS):
        yield


@pytest.fixture
def draw(as_served):
    """Runs a function that draws a part of a page, with no browser."""
    return lambda part, *args: AppTest.from_function(part, args=args, default_timeout=60).run()
