"""Hyperparameters are parsed leniently, validated before torch loads, and used by the plays."""

import itertools
import re
import sys

import pytest

from autograder.common.errors import KitError
from autograder.curriculum.catalog import load_builtin_units
from autograder.play import stage
from autograder.play.hyperparameters import Hyperparameters
from autograder.play.knobs import Knob, format_hyperparameter, training_knobs
from autograder.play.plan import load_hyperparameter_declarations, resolve_play_configuration
from autograder.play.word_list import read_word_list
from tests.play.support import capture_play, write_unit, write_words
from tests.support import REPO, run_command, run_in_process

DECLARATIONS = [*training_knobs(0.5, 100, 32, "SGD"), Knob("heads", 4, 1, 8, "", only=(1, 2, 4, 8))]


@pytest.fixture(scope="module")
def word_list_path(tmp_path_factory):
    return write_words(tmp_path_factory.mktemp("names"), read_word_list().words[:200])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "spellings", "expected"),
    [
        ("rate", ["0.5", "0,5", "0,500", " .5 ", "5e-1", 0.5], {"rate": 0.5}),
        ("steps", ["10_000", "10,000", "10 000", "1e4", "10000.0", 1e4], {"steps": 10_000}),
        *((name, ["1"], {"rate": 1.0}) for name in ["lr", " Rate ", "learning-rate", "--lr"]),
    ],
)
def test_equivalent_spellings_parse_equally(name, spellings, expected):
    for raw_value in spellings:
        assert repr(Hyperparameters(DECLARATIONS, [(name, raw_value)]).turned) == repr(expected)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(
            ({"rate": raw_value}, "a number from 1e-06 to 1000")
            for raw_value in ["nan", "inf", "-0.1", "0", "1001", "", "fast", "1,2,3", True, None]
        ),
        ({"steps": "20.5"}, "an integer from 10 to 200_000"),
        ({"steps": "10.000"}, "could mean 10000 or 10"),
        ({"rate": "1,500"}, r"could mean 1500 or 1\.5"),
        ({"heads": "3"}, "one of 1, 2, 4, 8"),
        ({"stpes": "20"}, "Did you mean steps. It has rate, steps, batch and heads"),
        ({"hidden": "20"}, 'no hyperparameter called "hidden"'),
        ({"rate": "1", "lr": "2"}, "rate is set twice"),
    ],
)
def test_invalid_setting_is_rejected(settings, message):
    with pytest.raises(KitError, match=message):
        Hyperparameters(DECLARATIONS, settings.items())


@pytest.mark.parametrize("setting", ["rate", "rate=1,steps=20"])
def test_set_option_requires_name_and_value(setting):
    assert "one NAME=VALUE" in run_in_process(
        "play", 7, "--solutions", "--set", setting, refused=True
    )


@pytest.mark.quick
@pytest.mark.parametrize("name", ["1", "challenge"])
def test_play_without_hyperparameters_rejects_settings(name):
    with pytest.raises(KitError, match="no hyperparameters"):
        resolve_play_configuration(name, load_builtin_units(), [("rate", 1)])


def test_rejection_does_not_import_torch():
    code = "import sys; sys.modules['torch'] = None; from autograder.cli.main import main; main()"
    arguments = "play", 7, "--solutions", "--set", "rat=1"
    result = run_command(sys.executable, "-c", code, *arguments, cwd=REPO, expect=2)
    assert "Did you mean rate?" in result.stderr


@pytest.mark.quick
@pytest.mark.parametrize("unit", load_builtin_units()[1:], ids=lambda unit: unit.name)
def test_defaults_and_suggestions_round_trip(unit):
    assert load_hyperparameter_declarations(unit)
    for declaration in load_hyperparameter_declarations(unit):
        for value in (declaration.default, declaration.low, declaration.high):
            other = declaration.suggest_other_value(value)
            assert declaration.parse_value(format_hyperparameter(other)) == other != value
            assert value is None or declaration.parse_value(format_hyperparameter(value)) == value


@pytest.mark.parametrize("unit", ["4", "7", "8", "9", "10", "12", "13", "14", "15", "16"])
def test_explicit_steps_disable_timeout(monkeypatch, word_list_path, unit):
    monkeypatch.setattr(stage.time, "process_time", itertools.count(step=100).__next__)
    output = capture_play(unit, data=word_list_path, steps=103)
    assert re.search(r"^ +steps +103 ", output.raw, re.MULTILINE) and "best, latest" in output.text
    assert "stopped" not in output.text and "could only" not in output.text


@pytest.mark.parametrize("unit", load_builtin_units()[1:], ids=lambda unit: unit.name)
def test_every_hyperparameter_changes_output(word_list_path, unit):
    declarations = load_hyperparameter_declarations(unit)
    fast_settings = {
        declaration.name: declaration.low
        for declaration in declarations
        if declaration.name == "steps"
    }
    if any(declaration.name == "width" for declaration in declarations):
        fast_settings["width"] = 8

    def capture_scenes(name, value):
        output = capture_play(unit.number, data=word_list_path, **(fast_settings | {name: value}))
        text = re.sub(
            r".*\d:\d\d:\d\d", "", re.split("Your runs|\nHyperparameters\n", output.raw)[0]
        )
        image_shapes = []
        for figure in output.figures.values():
            for axes in figure.axes:
                image_shapes += [image.get_array().shape for image in axes.images]
        return text, image_shapes

    for declaration in declarations:
        first = (
            fast_settings.get(declaration.name)
            or declaration.default
            or declaration.suggest_other_value(None)
        )
        other = (
            declaration.low
            if declaration.name == "max_norm"
            else declaration.suggest_other_value(first)
        )
        assert capture_scenes(declaration.name, first) != capture_scenes(declaration.name, other), (
            declaration.name
        )


def test_overridden_setting_is_reported(tmp_path):
    output = capture_play("7", data=write_words(tmp_path, list("abcdefghij")), batch=500, steps=10)
    assert "You set batch=500, but this run could only use 16." in output.text


def test_setting_skips_unaffected_scenes(word_list_path):
    default_output = capture_play("8", data=word_list_path)
    tuned_output = capture_play("8", data=word_list_path, decay=0.1)
    assert list(tuned_output.figures) == ["tuning"] and len(default_output.figures) == 4
    assert default_output.parse_numbers("the validation loss is #") == tuned_output.parse_numbers(
        "the validation loss is #"
    )
    assert tuned_output.text.endswith("makemore play 8 --set rate=0.05")


@pytest.mark.parametrize("unit", ["4", "7", "8", "9", "10", "12", "13", "15", "16"])
def test_divergence_is_reported(word_list_path, unit):
    output = capture_play(unit, data=word_list_path, rate=1000, steps=30)
    assert (
        output.finished and "Training diverged" in output.text and "diverged latest" in output.text
    )


def test_nan_weights_never_reach_learner_code(tmp_path, word_list_path):
    code = """
@torch.no_grad()
def sgd_step(params, lr):
    assert all(p.isfinite().all() for p in params)
    for p in params:
        p -= (lr if lr < 900 else float("inf")) * p.grad
"""
    output = capture_play("7", write_unit(tmp_path, "ex07_mlp", code), word_list_path, rate=1000)
    assert "no longer a finite number" in output.text
