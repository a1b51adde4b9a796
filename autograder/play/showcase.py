"""The end of `makemore demo`: train the reference bigram model and MLP on the kit's names."""

from contextlib import closing
from functools import partial
from pathlib import Path

from rich.console import Console

from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.selection import select_units
from autograder.judge.session import use_single_threaded_torch
from autograder.learner.workspace import find_work_directory
from autograder.play.corpus import Corpus
from autograder.play.models import start_gently
from autograder.play.sampling import draw_from_windows, draw_words
from autograder.play.schedules import falling, steps_for
from autograder.play.sources import DirectoryFunctionSource, FunctionSource
from autograder.play.stage import Stage, TerminalStage
from autograder.play.word_list import read_word_list
from autograder.worker.isolation import isolate_torch_state

# These are better than the defaults of unit 7's play, which leaves tuning to the learner.
BLOCK_SIZE = 3
EMBEDDING_SIZE = 32
HIDDEN_SIZE = 128
BATCH_SIZE = 128
STEP_COUNT = 7000
LEARNING_RATE = 0.8
SHOWN_WORD_COUNT = 6


def run_showcase(console: Console, training_scale: float = 1.0) -> None:
    stage = TerminalStage(console, Path(), training_scale)
    corpus = Corpus(read_word_list())
    train, dev = corpus.split
    source = DirectoryFunctionSource(find_work_directory(None, solutions=True))
    stage.say(f"Training on {len(train):,} names, and validating on {len(dev):,} others.")
    with use_single_threaded_torch(), isolate_torch_state(), closing(stage):
        bigram_loss, bigram_words = train_reference_bigram(source, corpus)
        mlp_loss, mlp_words = train_reference_mlp(stage, source, corpus)
    stage.table(
        ["model", "validation loss", "sampled names"],
        [
            ("bigram", bigram_loss, ", ".join(bigram_words[:SHOWN_WORD_COUNT])),
            ("MLP", mlp_loss, ", ".join(mlp_words[:SHOWN_WORD_COUNT])),
        ],
    )


def train_reference_bigram(source: FunctionSource, corpus: Corpus) -> tuple[float, list[str]]:
    """Return the validation loss of the bigram model, and words sampled from it."""
    counting_unit, broadcasting_unit, bigram_unit = select_units(
        source.units, ["counting", "broadcasting", "bigram"]
    )
    with source.load_functions(counting_unit) as reference:
        pairs = reference.bigram_pairs(corpus.split.train, corpus.stoi)
        counts = reference.count_bigrams(*pairs, corpus.size)
    with source.load_functions(broadcasting_unit) as reference:
        probs = reference.smooth(counts, 1)
    with source.load_functions(bigram_unit) as reference:
        loss = reference.average_nll(probs, *corpus.pairs(corpus.split.dev))
        return loss, draw_words(partial(reference.sample_word, probs, corpus.itos))


def train_reference_mlp(
    stage: Stage, source: FunctionSource, corpus: Corpus
) -> tuple[float, list[str]]:
    """Return the validation loss of the MLP, and words sampled from it."""
    [unit] = select_units(source.units, ["mlp"])
    play_module = CourseModuleImporter().import_unit_file(unit, unit.play)
    examples = corpus.windows(corpus.split.train, BLOCK_SIZE)
    steps = steps_for(stage, corpus, STEP_COUNT, len(examples[1]) / BATCH_SIZE)
    rates = falling(LEARNING_RATE, steps)
    with source.load_functions(unit) as reference:
        params = play_module.fresh_weights(
            reference, corpus, BLOCK_SIZE, EMBEDDING_SIZE, HIDDEN_SIZE
        )
        start_gently(params)
        play_module.train_mlp(stage, reference, params, examples, BATCH_SIZE, rates, seconds=5)
        model = play_module.as_model(reference, params)
        loss = reference.evaluate(model, *corpus.windows(corpus.split.dev, BLOCK_SIZE), 4096)
        return loss, draw_from_windows(model, BLOCK_SIZE, corpus)
