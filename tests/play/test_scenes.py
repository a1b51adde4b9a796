"""With the reference answers, each play shows the results that its lesson describes."""

import io
import math
import re
import tempfile
from pathlib import Path

import pytest
import torch
from rich.console import Console

from autograder.checks.ex10_sequences import sentences
from autograder.curriculum.catalog import load_builtin_units
from autograder.play.corpus import SPLIT_SEED, Corpus
from autograder.play.showcase import run_showcase
from autograder.play.word_list import read_word_list
from solutions import ex01_counting, ex05_embedding, ex08_tuning
from tests.play.support import PlayOutput, capture_play

TRAINING_SCALES = {"4": 0.5, "7": 1, "8": 1, "9": 0.2, "10": 0.3}


class PlayOutputCache(dict):
    """Runs the play of a unit on first access."""

    def __missing__(self, number):
        with tempfile.TemporaryDirectory() as directory:
            output = self[number] = capture_play(
                number,
                training_scale=TRAINING_SCALES.get(number, 0.02),
                output_directory=Path(directory),
            )
            assert sorted(path.stem for path in Path(directory).glob("*.png")) == sorted(
                output.figures
            )
        return output


@pytest.fixture(scope="module")
def outputs() -> dict[str, PlayOutput]:
    return PlayOutputCache()


@pytest.mark.parametrize("unit", load_builtin_units(), ids=lambda unit: unit.name)
def test_figures_have_title_and_axis_labels(outputs, unit):
    output = outputs[unit.number]
    assert output.finished and output.figures
    for figure in output.figures.values():
        assert figure.get_suptitle()
        assert any(axes.get_xlabel() for axes in figure.axes)
        assert any(axes.get_ylabel() for axes in figure.axes)


def test_count_table_labels_every_cell(outputs):
    assert "229,804 pairs" in outputs["1"].text
    cells = [text.get_text() for text in outputs["1"].figures["counts"].axes[0].texts]
    assert len(cells) == 27 * 27 and "n.\n6808" in cells


def test_only_keepdim_normalizes_rows(outputs):
    assert outputs["2"].parse_numbers(" a # # b") == [1, pytest.approx(4.415)]


def test_bigram_loss_and_smoothing(outputs):
    losses = outputs["3"].parse_numbers("# for the uniform model, and # for")
    assert losses == pytest.approx([math.log(27), 2.4544], abs=0.002)
    impossible, train, dev, rescued, smoothed_train, smoothed_dev = outputs["3"].parse_numbers(
        " 0 # # # 0.01 # # #"
    )
    assert impossible == -math.inf < rescued
    assert train <= smoothed_train < smoothed_dev < dev


def test_network_approaches_counts_and_l2_flattens(outputs):
    learned, counted = outputs["4"].parse_numbers("to #. Counting gives #")
    assert counted < learned < counted + 0.1
    lines = outputs["4"].figures["penalty"].axes[0].lines[:3]
    peaks = [max(line.get_ydata()) for line in lines]
    assert peaks[0] > peaks[1] > peaks[2] > 1 / 27


def test_write_is_visible_only_through_view(outputs):
    assert ".em m [0, 5, 13] 13" in outputs["5"].text
    assert "flatten_context (16, 6) (6, 1) emb's 99.000" in outputs["5"].text
    assert outputs["5"].parse_numbers("its own #") != [99]


def test_naive_softmax_overflows_at_89(outputs):
    naive, stable, builtin = outputs["6"].parse_numbers(" 88 # # #")
    assert naive == stable == builtin
    naive, stable, builtin = outputs["6"].parse_numbers(" 89 # # #")
    assert math.isnan(naive) and stable == builtin


def test_mlp_overfits_batch_and_beats_bigram(outputs):
    first, last = outputs["7"].parse_numbers("fell from # to #")
    assert first > 10 and last < 0.5
    assert outputs["7"].parse_numbers("starts at #")[0] > 10
    # A loss below 2.20 would already beat the baseline of unit 8's challenge.
    assert 2.2 < outputs["7"].parse_numbers("and # on the validation set")[0] < 2.45


def test_tuning_sweep_overfitting_and_embedding(outputs):
    output = outputs["8"]
    assert 0.05 < output.parse_numbers("lowest near #")[0] < 5
    dev, train = (line.get_ydata() for line in output.figures["growth"].axes[0].lines)
    assert list(train) == sorted(train, reverse=True) and dev[-1] > min(dev) + 0.1
    [total] = output.parse_numbers("names.txt: # words")
    [repeats] = output.parse_numbers("its # repeats")
    assert sum(output.parse_numbers("split: # training, # validation, # test")) == total - repeats
    neighbours = re.search(r"^ +o +(. . .)", output.raw, re.MULTILINE)[1]
    assert set(neighbours.split()) <= set("aeiuy")


def test_gradient_vanishes_in_rnn_but_not_lstm(outputs):
    assert outputs["9"].parse_numbers("plain RNN # # # #")[-1] < 1e-9
    assert outputs["9"].parse_numbers("forget bias 3 # # # #")[-1] > 0.01
    assert (
        max(
            outputs["9"].parse_numbers("LSTM # GRU # projected # two layers # bidirectional LSTM #")
        )
        < 1e-5
    )
    assert outputs["9"].parse_numbers("the validation loss is #")[0] < 2.35


def test_lstm_generates_forecasts_and_tags(outputs):
    output = outputs["10"]
    assert output.parse_numbers("the validation loss is #")[0] < 2.25
    assert output.parse_numbers("off by # on")[0] < 0.3
    assert "book/V" in output.text and "book/N" in output.text


@pytest.mark.quick
def test_tagger_sentences_are_fully_labelled():
    for sentence, tags in (sentences.TRAINING | sentences.NEW).items():
        assert len(sentence.split()) == len(tags) and set(tags) <= set(sentences.TAGS)
    assert not sentences.NEW.keys() & sentences.TRAINING.keys()


@pytest.mark.quick
def test_corpus_matches_reference():
    corpus = Corpus(read_word_list())
    assert (corpus.stoi, corpus.itos) == ex01_counting.build_vocab(corpus.words)
    assert corpus.split == ex08_tuning.split_words(corpus.words, SPLIT_SEED)[:2]
    for width in (1, 3, 8):
        expected = ex05_embedding.build_dataset(corpus.words[:200], corpus.stoi, width)
        assert all(map(torch.equal, corpus.windows(corpus.words[:200], width), expected))


def test_showcase_mlp_beats_bigram():
    stream = io.StringIO()
    run_showcase(Console(file=stream), training_scale=0.1)
    bigram, mlp = re.findall(r"^ +(?:bigram|MLP) +(\S+) +[a-z(]", stream.getvalue(), re.MULTILINE)
    assert float(mlp) < float(bigram) < 2.5
