"""A private pytest session, on which no local configuration has any effect."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from unittest import mock

import pytest
import torch

from autograder.common import paths
from autograder.judge.checks import CheckFixtures
from autograder.worker.compiler_bypass import build_compiler_bypass_patches
from autograder.worker.isolation import use_default_torch_settings
from autograder.worker.patching import apply_patches

UNUSED_PLUGINS = (
    *("cacheprovider", "capture", "debugging", "doctest", "faulthandler", "junitxml", "legacypath"),
    *("logging", "pastebin", "setuponly", "setupplan", "stepwise", "subtests", "terminal"),
    *("terminalprogress", "threadexception", "unittest", "unraisableexception", "warnings"),
)


class CallbackPlugin[T]:
    """Runs `callback` in place of pytest's collection and loop, and keeps its result or error."""

    def __init__(self, callback: Callable[[pytest.Session], T]) -> None:
        self.results: list[T] = []
        self.error: BaseException | None = None
        self._callback = callback

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            self.results.append(self._callback(session))
        except BaseException as error:
            self.error = error
        return True

    def pytest_keyboard_interrupt(self) -> None:
        self.error = self.error or KeyboardInterrupt()


@contextmanager
def use_single_threaded_torch() -> Iterator[None]:
    """Use torch's default settings and one thread. On inputs this small, more would only spin."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with use_default_torch_settings(), apply_patches(build_compiler_bypass_patches()):
            yield
    finally:
        torch.set_num_threads(thread_count)


def run_in_pytest_session[T](callback: Callable[[pytest.Session], T]) -> T:
    """Return `callback(session)`. pytest owns the session, so this cannot be a context manager."""
    arguments = ["-c", str(paths.CHECKS / "checks.ini"), "--rootdir", str(paths.CHECKS)]
    arguments += ["--noconftest", "--disable-plugin-autoload", "--assert=plain"]
    arguments += [f"-pno:{name}" for name in UNUSED_PLUGINS]
    plugin = CallbackPlugin(callback)
    with (
        mock.patch.dict(os.environ, PYTEST_ADDOPTS="", PYTEST_PLUGINS=""),
        use_single_threaded_torch(),
    ):
        exit_code = pytest.main(arguments, plugins=[plugin, CheckFixtures()])
    if plugin.error:
        raise plugin.error
    if not plugin.results:
        raise RuntimeError(f"pytest could not run the checks (exit code {exit_code})")
    return plugin.results[0]
