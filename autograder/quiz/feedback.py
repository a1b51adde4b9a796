"""The text that a quiz prints after each answer and at the end."""

import textwrap
from collections.abc import Sequence

from autograder.common.text import format_single_line
from autograder.quiz.diagrams import INDENT
from autograder.quiz.evaluator import CorrectAnswer
from autograder.quiz.kinds import format_kind_title
from autograder.quiz.missed_kinds import MissedQuestionKindTracker
from autograder.quiz.questions import Question
from autograder.results.terminal import STATUS_SYMBOLS
from autograder.results.text import WIDTH, wrap_text


def format_answer_feedback(
    question: Question, answer: str | None, correct_answer: CorrectAnswer
) -> str:
    """Return the feedback on `answer`, which is None if the learner skipped the question."""
    if answer == correct_answer.text:
        return f"{STATUS_SYMBOLS['passed']} Right: {answer}."
    headline = f"The answer is {correct_answer.text}."
    if answer is not None:
        headline = f"{STATUS_SYMBOLS['failed']} You said {answer}. {headline}"
    paragraphs: list[str] = []
    # If the installed torch version contradicts the prediction, the explanation would mislead.
    if question.predicted_answer == correct_answer.text:
        paragraphs += question.explanation
    if correct_answer.error_message:
        paragraphs.append(f"Torch says: {format_single_line(correct_answer.error_message)}")
    blocks = [headline]
    for paragraph in paragraphs:
        if not paragraph.startswith(INDENT):
            paragraph = wrap_text(paragraph, WIDTH - 2)
        blocks.append(textwrap.indent(paragraph, "  "))
    return "\n\n".join(blocks)


def format_quiz_summary(outcomes: Sequence[bool], tracker: MissedQuestionKindTracker) -> str:
    """Return the score and the missed kinds. `outcomes` has True for each correct answer."""
    if not outcomes:
        return "Stopped with no questions answered."
    score = f"{sum(outcomes)} of {len(outcomes)} right."
    if not tracker.missed_in_this_quiz:
        return score
    titles = ", ".join(map(format_kind_title, tracker.missed_in_this_quiz))
    if tracker.is_saved:
        return f"{score} These will come back in later quizzes: {titles}."
    return f"{score} To practise: {titles}."
