"""The challenge evaluates an entry on the validation words, and ranks it among the baselines."""

import json
import math

import pytest

from autograder.common.errors import KitError
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import render_stub_notebook
from autograder.play.baselines import RECORDED_LOSSES_PATH
from autograder.play.corpus import Corpus
from autograder.play.models import character_lstm, surprises
from autograder.play.word_list import read_word_list
from solutions.ex10_sequences import masked_loss, pad_batch
from tests.play.support import capture_play, write_unit, write_words

COUNTING_ENTRY = """
def challenge(train_words, stoi):
    assert len(train_words) == 23754
    counts = [[1.0] * len(stoi) for _ in stoi]
    for word in train_words:
        for a, b in zip("." + word, word + "."):
            counts[stoi[a]][stoi[b]] += 1
    table = torch.tensor(counts).double().log()
    return (lambda X: table[X[:, -1]]), 2
"""


def test_no_entry_shows_baselines_and_instructions(tmp_path):
    notebook = render_stub_notebook(load_builtin_units()[7])
    (tmp_path / "ex08_tuning.ipynb").write_text(notebook, encoding="utf-8")
    output = capture_play("challenge", tmp_path)
    assert "def challenge(train_words, stoi)" in output.text and "your model" not in output.text
    assert output.parse_numbers("uniform #") == [pytest.approx(math.log(27), abs=0.001)]
    for model, loss in json.loads(RECORDED_LOSSES_PATH.read_bytes()).items():
        assert f"{model} {loss:.3f} recorded" in output.text


def test_count_model_matches_bigram_baseline(tmp_path):
    output = capture_play(
        "challenge", write_unit(tmp_path, "ex08_tuning", COUNTING_ENTRY), output_directory=tmp_path
    )
    assert output.parse_numbers("your model #") == output.parse_numbers("bigram #")
    assert "trails the lecture MLP" in output.text


def test_custom_list_has_no_recorded_baseline(tmp_path):
    output = capture_play("challenge", data=write_words(tmp_path, read_word_list().words[:300]))
    assert "recorded" not in output.text and output.text.count("a short run now") == 3


@pytest.mark.quick
def test_lstm_loss_matches_reference():
    corpus = Corpus(read_word_list())
    words = ["emma", "jo", "isabella"]
    model = character_lstm(corpus.size, 4, 4)
    X, Y = pad_batch(words, corpus.stoi)
    expected = masked_loss(model(X), Y).item()
    assert surprises(model, corpus, words).mean().item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return None", "must return two values"),
        ("return len, 0", "block_size must be from 1"),
        ("return (lambda X: torch.zeros(len(X), 50)), 3", r"should return .* returned \(\d+, 50\)"),
        ("return (lambda X: torch.zeros(len(X), len(stoi)) / 0), 3", "validation loss is nan"),
        ("return stoi[0]", r"(?s)stopped in challenge .*line \d+.*KeyError"),
        ("return absent.model", "No module named 'absent'"),
        ("return (1,", "SyntaxError"),
    ],
)
def test_invalid_entry_is_reported(tmp_path, body, message):
    entry = f"import absent\n\ndef challenge(train_words, stoi):\n    {body}\n"
    with pytest.raises(KitError, match=message):
        capture_play(
            "challenge",
            write_unit(tmp_path, "ex08_tuning", entry),
            write_words(tmp_path, list("abcdefghijkl")),
        )
