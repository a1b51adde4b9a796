"""Computation of a question's correct answer by running its code in torch."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from autograder.quiz.answers import ERROR, NO, YES, format_names, format_shape
from autograder.quiz.questions import Question


@dataclass(frozen=True)
class CorrectAnswer:
    """An answer that torch computed, with the exception's text if the code raised."""

    text: str
    error_message: str = ""


class QuestionEvaluator:
    """Runs questions in a dedicated thread.

    torch is imported there while the learner reads, and Ctrl-C cannot interrupt that import. Grad
    mode, autocast and the default device are thread-local, so a notebook's settings have no effect.
    """

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._executor.submit(import_module, "torch")

    def compute_answer(self, question: Question) -> CorrectAnswer:
        return self._executor.submit(execute_question, question).result()

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def use_default_torch_state() -> Iterator[None]:
    """Reset the default dtype and the RNG, which all threads share, and restore them on exit."""
    import torch

    original_dtype = torch.get_default_dtype()
    original_rng_state = torch.get_rng_state()
    torch.set_default_dtype(torch.float32)
    # `torch.manual_seed` would also seed the GPUs.
    torch.default_generator.manual_seed(0)
    try:
        yield
    finally:
        torch.set_default_dtype(original_dtype)
        torch.set_rng_state(original_rng_state)


def execute_question(question: Question) -> CorrectAnswer:
    """Run the generated code of `question`. The learner's input is never executed."""
    import torch

    namespace = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional}
    *setup, last_statement = question.statements
    # torch warns when `.grad` is read from a tensor that is not a leaf.
    with use_default_torch_state(), warnings.catch_warnings(action="ignore"):
        exec("\n".join(setup), namespace)
        try:
            exec(last_statement, namespace)
        except (RuntimeError, IndexError, ValueError) as error:
            return CorrectAnswer(ERROR, f"{type(error).__name__}: {error}")
        return CorrectAnswer(format_as_answer(eval(question.answer_expression, namespace)))


def format_as_answer(value: object) -> str:
    if isinstance(value, bool):
        return YES if value else NO
    if isinstance(value, tuple):
        return format_shape(value)
    if isinstance(value, list):
        return format_names(value)
    return str(value)
