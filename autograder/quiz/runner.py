"""The interactive loop of a quiz."""

import textwrap
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from autograder.common.errors import KitError
from autograder.common.text import plural
from autograder.curriculum.catalog import load_learner_units
from autograder.curriculum.selection import select_units
from autograder.learner.workspace import find_work_directory
from autograder.quiz.answers import AnswerFormat, normalize_input
from autograder.quiz.diagrams import INDENT
from autograder.quiz.evaluator import QuestionEvaluator
from autograder.quiz.feedback import format_answer_feedback, format_quiz_summary
from autograder.quiz.kinds import (
    ALL_KINDS,
    GENERATORS_BY_KIND,
    format_kind_title,
    read_unit_question_kinds,
)
from autograder.quiz.missed_kinds import MissedQuestionKindTracker
from autograder.quiz.schedule import QuestionKindQueue, plan_question_kinds
from autograder.results.text import wrap_text

QUIT_INPUTS = ("q", "quit", "exit", "stop", "quit()", "exit()")
SKIP_INPUTS = ("?", "idk", "i don't know", "don't know", "no idea", "skip", "help", "hint")
# A kernel without stdin, as under nbgrader, raises a subclass of NotImplementedError.
END_OF_INPUT_ERRORS = (KeyboardInterrupt, EOFError, NotImplementedError)


def run_quiz(
    unit_name: str | None, count: int, seed: int | None, requested_directory: Path | None = None
) -> None:
    """Ask `count` questions on `unit_name`, or on all units if it is None.

    `requested_directory` is the directory of unit files, if the learner specified one.
    """
    if not isinstance(count, int) or count < 1:
        raise KitError("The number of questions must be an integer, 1 or more.")
    work_directory = find_optional_work_directory(requested_directory)
    kinds, introduction = select_question_kinds(unit_name, work_directory)
    rng = Random(seed)
    tracker = MissedQuestionKindTracker(work_directory)
    # A seed must reproduce the same quiz, so earlier misses must not change its plan.
    due_kinds = tracker.due_kinds if seed is None else ()
    schedule = QuestionKindQueue(plan_question_kinds(kinds, due_kinds, count, rng))
    print(wrap_text(f"{introduction} {plural(count, 'question')}, not graded."))
    print("Type ? to be shown an answer, or q to stop.")
    outcomes = []
    with suppress(*END_OF_INPUT_ERRORS), closing(QuestionEvaluator()) as evaluator:
        for number, kind in enumerate(schedule, 1):
            question = GENERATORS_BY_KIND[kind](rng)
            heading = f"Question {number} of {count}: {format_kind_title(kind)}"
            if kind in tracker.due_kinds:
                heading += " (missed before)"
            code = textwrap.indent("\n".join(question.statements), INDENT)
            print(f"\n{heading}\n\n{code}\n\n{question.prompt}")
            answer = read_answer(question.answer_format)
            correct_answer = evaluator.compute_answer(question)
            is_correct = answer == correct_answer.text
            outcomes.append(is_correct)
            tracker.record_answer(kind, is_correct)
            print(format_answer_feedback(question, answer, correct_answer))
            if not is_correct:
                schedule.add_retry(kind)
    print(f"\n{wrap_text(format_quiz_summary(outcomes, tracker))}")


def find_optional_work_directory(requested_directory: Path | None) -> Path | None:
    """Return the work directory. A missing one is an error only if it was requested."""
    if requested_directory:
        return find_work_directory(requested_directory)
    with suppress(KitError, OSError):
        return find_work_directory(None)
    return None


def select_question_kinds(
    unit_name: str | None, work_directory: Path | None
) -> tuple[Sequence[str], str]:
    """Return the kinds to ask, and a sentence that introduces the quiz."""
    if unit_name is None:
        return ALL_KINDS, "A mix from all units, basics first."
    [unit] = select_units(load_learner_units(work_directory or Path()), [unit_name])
    kinds = read_unit_question_kinds(unit)
    if kinds:
        return kinds, f"{unit.title}."
    return ALL_KINDS, f"{unit.name} has no quiz of its own, so here is a mix, basics first."


def read_answer(answer_format: AnswerFormat) -> str | None:
    """Prompt until the input parses. Return None for a skip, and raise EOFError for a quit."""
    while True:
        with suppress(UnicodeDecodeError):
            raw_input = input("> ")
            command = normalize_input(raw_input)
            if command in QUIT_INPUTS:
                raise EOFError
            if command in SKIP_INPUTS:
                return None
            answer = answer_format.parse_answer(raw_input)
            if answer is not None:
                return answer
        print(wrap_text(f"Type {answer_format.description}. Or ? to be shown, or q to stop."))
