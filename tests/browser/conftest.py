"""One browser, one graded course and one server, since each takes seconds to start."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.server import TIMEOUT_SECONDS, build_jupyter_environment, run_jupyter_lab
from tests.browser.submissions import collect_from_cleo, write_download
from tests.browser.tab import Tab
from tests.support import create_course, makemore

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
OFFLINE_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="package", autouse=True)
def browser():
    """It is autouse, so that no slower fixture is set up first when there is no browser."""
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        fail_or_skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        fail_or_skip(f"The browser tests need one of these on PATH: {', '.join(BROWSERS)}.")
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield Tab(context.new_page())


@pytest.fixture(scope="package")
def jupyter_home(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="package")
def course(tmp_path_factory, jupyter_home):
    """A graded course. first-results/ is a copy of its results that later tests do not modify."""
    directory = create_course(tmp_path_factory.mktemp("teaching") / "course", [2])
    collect_from_cleo(directory, "2026-01-01 10:00:00.000000")
    download = write_download(directory.parent / "download")
    makemore("grade", download, cwd=directory, env=build_jupyter_environment(jupyter_home))
    shutil.copytree(directory / "results/makemore", directory.parent / "first-results")
    return directory


@pytest.fixture(scope="package")
def server(course, jupyter_home):
    with run_jupyter_lab(course, jupyter_home) as jupyter_server:
        yield jupyter_server
