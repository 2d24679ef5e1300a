import shutil

import pytest
import streamlit as st
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import app_test

from kappalab.ui.server import access
from tests.needs import ROOT
from tests.page_checks import add_check, numbers  # noqa: F401
from tests.ui.pages.user import User


@pytest.fixture(scope="session")
def script(tmp_path_factory):
    """AppTest cannot run an `st.App`, so this calls its function."""
    folder = tmp_path_factory.mktemp("app")
    shutil.copytree(ROOT / "pages", folder / "pages")
    (folder / "main.py").write_text("from app import main\n\nmain()\n")
    return folder / "main.py"


@pytest.fixture
def user(script, as_served, ws, monkeypatch):
    files = MediaFileManager(MemoryMediaFileStorage("/media"))
    monkeypatch.setattr(app_test, "MediaFileManager", lambda _: files)
    monkeypatch.setattr(access, "settled", lambda: access.Access(None, behind_proxy=False))
    # As under an st.App, no script in pages/ runs by itself. AppTest resets that on its own class.
    monkeypatch.setattr(PagesManager, "uses_pages_directory", False)
    monkeypatch.setattr(app_test, "PagesManager", type("Pages", (PagesManager,), {}))
    yield User(script, files)
    st.cache_resource.clear()
