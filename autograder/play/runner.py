"""Running one play: check the unit's tasks, load its functions, and call its play.py."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from autograder.common.text import plural
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.units import Unit
from autograder.judge.session import use_single_threaded_torch
from autograder.play.challenge import run_validation_loss_challenge
from autograder.play.corpus import Corpus
from autograder.play.divergence import DivergenceError
from autograder.play.plan import CHALLENGE, PlayConfiguration
from autograder.play.plotting import use_plot_style
from autograder.play.sources import FunctionSource
from autograder.play.stage import Stage
from autograder.play.summary import show_summary
from autograder.play.word_list import read_word_list
from autograder.results import TaskResult
from autograder.worker.data_files import build_open_patches
from autograder.worker.isolation import isolate_torch_state
from autograder.worker.patching import apply_patches
from autograder.worker.runtime_patches import apply_runtime_patches
from autograder.worker.timeouts import enforce_timeout

# Each scene limits its own CPU time, so only a call that never returns reaches this timeout.
PLAY_TIMEOUT_SECONDS = 90


def run_play(
    plan: PlayConfiguration, source: FunctionSource, word_list_path: Path | None, stage: Stage
) -> bool:
    """Run the play and return True, or list the unit's unfinished tasks and return False."""
    unit = plan.unit
    stage.knobs = plan.hyperparameters
    corpus = Corpus(read_word_list(word_list_path))
    if plan.is_challenge:
        with (
            use_play_environment(stage, corpus),
            source.load_functions(unit, CHALLENGE) as functions,
        ):
            run_validation_loss_challenge(stage, functions, corpus)
        return True

    unfinished_results = source.list_failing_results(unit)
    if unfinished_results:
        show_unfinished_tasks(stage, unit, unfinished_results)
        return False
    try:
        with (
            use_play_environment(stage, corpus),
            source.load_functions(unit) as functions,
            functions.translate_exceptions(),
            functions.suppress_output(),
            apply_runtime_patches(),
            apply_patches(build_open_patches(unit.data)),
            enforce_timeout(stage.allowed(PLAY_TIMEOUT_SECONDS)),
        ):
            CourseModuleImporter().import_unit_file(unit, unit.play).play(stage, functions, corpus)
    except DivergenceError as error:
        stage.say(str(error))
        stage.score(math.nan)
    show_summary(stage, unit, corpus, source.workspace)
    return True


@contextmanager
def use_play_environment(stage: Stage, corpus: Corpus) -> Iterator[None]:
    """Describe the corpus, and give torch and matplotlib the same initial state for every play.

    The previous state is restored on exit, since a notebook's kernel continues to use it.
    """
    word_count = plural(len(corpus.words), "word")
    character_count = plural(corpus.size - 1, "character")
    description = f"{corpus.source.name}: {word_count}, {character_count}."
    stage.say(" ".join([description, *corpus.source.notes]))
    with (
        use_single_threaded_torch(),
        isolate_torch_state(),
        use_plot_style(corpus.symbols),
        closing(stage),
    ):
        yield


def show_unfinished_tasks(stage: Stage, unit: Unit, results: list[TaskResult]) -> None:
    rows = []
    for result in results:
        if result.is_internal_error:
            state = "could not be checked"
        elif result.status == "not_started":
            state = result.state
        else:
            state = "fails its checks"
        rows.append((result.task, state, result.location))
    stage.say(f"{unit.name} plays once all its tasks pass. Still to do:")
    stage.table(["task", "state", "where"], rows)
    stage.say(f"Next: makemore check {results[0].task}")
