"""The data model of a quiz question."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from random import Random

from autograder.quiz.answers import NO, YES, AnswerFormat


@dataclass(frozen=True)
class Question:
    """A code snippet, a prompt about it, and the explanation of its answer."""

    # Only the last statement may raise.
    statements: tuple[str, ...]
    prompt: str
    answer_format: AnswerFormat
    # Evaluated after `statements`. Its value is a shape, a bool, an integer or a list of names.
    answer_expression: str
    # The answer that `explanation` derives. The learner's answer is compared with torch's instead.
    predicted_answer: str
    # Paragraphs. An indented paragraph is a diagram, and is not wrapped.
    explanation: tuple[str, ...]


QuestionGenerator = Callable[[Random], Question]


def balance_yes_and_no(generate: QuestionGenerator) -> QuestionGenerator:
    """Make "yes" and "no" equally likely by rejection sampling. An error is never rejected."""

    @wraps(generate)
    def generate_balanced_question(rng: Random) -> Question:
        rejected_answer = rng.choice([YES, NO])
        while True:
            question = generate(rng)
            if question.predicted_answer != rejected_answer:
                return question

    return generate_balanced_question
