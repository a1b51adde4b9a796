"""A custom word list is normalized, validated and limited in size."""

import random
import warnings

import pytest

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.play import word_list
from autograder.play.fonts import label
from autograder.play.plotting import use_plot_style
from autograder.play.word_list import read_word_list
from tests.play.support import capture_play, write_words


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        "k\u00f6ln\nnew york\n",
        "\ufeffk\u00f6ln\r\nnew york",
        "k\u00f6ln\rnew york\r",
        "\n  k\u00f6ln\t\n \n\nnew\u00a0 york \n\n",
        "ko\u0308ln\u200b\n\ufeffnew york\n",
    ],
)
def test_encoding_and_whitespace_are_normalized(tmp_path, text):
    path = tmp_path / "towns.txt"
    path.write_bytes(text.encode())
    assert read_word_list(path).words == ["k\u00f6ln", "new york"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"york\r\n\r\nst. ives\r\n", 'line 3: "st. ives" contains "."'),
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n\n", "is empty"),
        (b"york\n\xe9vry\n", "line 2: this is not UTF-8"),
        ("york\n".encode("utf-16"), "not UTF-8"),
        ("york\n".encode("utf-16-le"), "not UTF-8"),
        (b"york\t200000\n", "line 1: .* one column"),
        (b"a\nred\x1b[31m\n", r'line 2: "red\\x1b\[31m" contains a control character'),
        (b"a" * 101, "longer than 100 characters"),
    ],
)
def test_invalid_list_is_rejected(tmp_path, data, message):
    path = tmp_path / "towns.txt"
    path.write_bytes(data)
    with pytest.raises(KitError, match=message):
        read_word_list(path)


@pytest.mark.quick
def test_missing_or_oversized_file_is_rejected(tmp_path):
    with pytest.raises(KitError, match="cannot be read"):
        read_word_list(tmp_path / "absent.txt")
    path = tmp_path / "huge.txt"
    path.write_bytes(b"a\n" * (word_list.MAX_FILE_MB * 2**19 + 1))
    with pytest.raises(KitError, match="limit of 20 MB"):
        read_word_list(path)


@pytest.mark.quick
def test_long_list_is_sampled(tmp_path):
    source = read_word_list(write_words(tmp_path, ["a" * 99] * 5000 + ["b" * 99] * 5000))
    assert len(source.words) == word_list.MAX_PAIR_COUNT // 100 and len(set(source.words)) == 2
    assert "4,000 of 10,000" in source.notes[0]


@pytest.mark.quick
def test_builtin_list_is_detected_by_content(tmp_path):
    names = paths.NAMES.read_text(encoding="utf-8").split()
    assert read_word_list(write_words(tmp_path, names)).is_builtin
    assert not read_word_list(write_words(tmp_path, names[1:])).is_builtin


def test_large_alphabet_is_limited(tmp_path):
    rng = random.Random(0)
    characters = [chr(0x4E00 + i) for i in range(2000)]
    weights = [1 / rank for rank in range(1, 2001)]
    words = ["".join(rng.choices(characters, weights, k=3)) for _ in range(1500)]
    output = capture_play("bigram", data=write_words(tmp_path, words))
    assert "Only the 500 most frequent characters" in output.text


@pytest.mark.parametrize("unit", ["1", "2", "5", "6"])
def test_one_word_suffices_without_split(tmp_path, unit):
    assert capture_play(unit, data=write_words(tmp_path, ["a"])).finished


@pytest.mark.parametrize("unit", ["3", "4", "7", "8", "9", "10", "challenge"])
def test_split_requires_ten_words(tmp_path, unit):
    words = ["a" * length for length in range(1, 11)]
    assert capture_play(unit, data=write_words(tmp_path, words)).finished
    with pytest.raises(KitError, match=r"at least 10 different ones\. words\.txt has 9"):
        capture_play(unit, data=write_words(tmp_path, words[1:] * 2))


def test_words_are_not_markup_or_mathtext(tmp_path, capfd):
    path = write_words(tmp_path, ["[/]$$", "$\\^$", "\U00013000\U0010fffd"])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        output = capture_play(
            "5", data=path.rename(tmp_path / "[red]$^$.txt"), output_directory=tmp_path
        )
    assert "[red]$^$.txt: 3 words" in output.text and "[/] $" in output.text
    assert capfd.readouterr().err == ""


def test_invisible_symbol_gets_visible_label():
    with use_plot_style(["\U0010fffd"]):
        assert list(map(label, "a \U0010fffd\u200d")) == ["a", "\u2423", "U+10FFFD", "U+200D"]
