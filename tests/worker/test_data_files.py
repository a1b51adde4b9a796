"""The fallback from a missing path to a data file."""

from pathlib import Path

import pytest

from autograder.worker.data_files import NAMES_CONTENT, build_open_patches
from autograder.worker.patching import apply_patches

pytestmark = pytest.mark.quick

FILES = {"corpus/words.txt": b"alpha"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("names.txt", NAMES_CONTENT),
        ("../data/names.txt", NAMES_CONTENT),
        (r"C:\Users\ada\names.txt", NAMES_CONTENT),
        ("/content/words.txt", b"alpha"),
    ],
    ids=["bare", "relative", "windows", "unit data"],
)
def test_same_base_name_falls_back(tmp_path, monkeypatch, path, expected):
    monkeypatch.chdir(tmp_path)
    with apply_patches(build_open_patches(FILES)):
        assert Path(path).read_bytes() == expected


@pytest.mark.parametrize("path", ["nicknames.txt", "data/surnames.txt", "corpus/stopwords.txt"])
def test_other_base_name_is_not_found(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with apply_patches(build_open_patches(FILES)), pytest.raises(FileNotFoundError):
        Path(path).read_bytes()
