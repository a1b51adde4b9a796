"""Symbolic tensor expressions: source code with an inferred shape and its explanation."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from random import Random

from autograder.quiz.answers import ERROR, SHAPE_FORMAT, format_shape
from autograder.quiz.diagrams import Shape, ShapeDiagram, ShapeRow
from autograder.quiz.questions import Question, QuestionGenerator


@dataclass(frozen=True)
class TensorExpression:
    """The expression `code`, which runs after `setup`. If it `raises`, `shape` is meaningless."""

    code: str
    shape: Shape = ()
    setup: tuple[str, ...] = ()
    explanation: tuple[str | ShapeDiagram, ...] = ()
    raises: bool = False

    @property
    def rank(self) -> int:
        return len(self.shape)

    def build_diagram_row(self, marked_dims: Collection[int] = (), note: str = "") -> ShapeRow:
        return ShapeRow(self.code, self.shape, marked_dims, note)

    def assign_to(self, variable: str) -> "TensorExpression":
        """Return the expression `variable`, with `variable = code` appended to the setup."""
        explanation = []
        for paragraph in self.explanation:
            if isinstance(paragraph, ShapeDiagram):
                paragraph = paragraph.replace_label(self.code, variable)
            explanation.append(paragraph)
        setup = (*self.setup, f"{variable} = {self.code}")
        return replace(self, code=variable, setup=setup, explanation=tuple(explanation))

    def render_explanation(self) -> tuple[str, ...]:
        """Return the paragraphs as text, without the duplicates of a rule that applies twice."""
        return tuple(dict.fromkeys(map(str, self.explanation)))


def derive_expression(
    code: str,
    shape: Sequence[int] | None,
    inputs: Sequence[TensorExpression],
    rule: str,
    rows: Sequence[ShapeRow],
    marked_dims: Collection[int] = (),
    note: str = "",
) -> TensorExpression:
    """Return the expression `code` over `inputs`. A `shape` of None means that it raises.

    The explanation is that of `inputs`, then `rule`, then a diagram of `rows`. Unless `code`
    raises, the diagram ends with a row for the result, which has `marked_dims` and `note`.
    """
    setup: list[str] = []
    explanation: list[str | ShapeDiagram] = []
    for expression in inputs:
        setup += expression.setup
        explanation += expression.explanation
    if shape is not None:
        rows = [*rows, ShapeRow(code, tuple(shape), marked_dims, note)]
    explanation += [rule, ShapeDiagram(tuple(rows))]
    unique_setup = tuple(dict.fromkeys(setup))
    return TensorExpression(
        code, tuple(shape or ()), unique_setup, tuple(explanation), raises=shape is None
    )


def format_arguments(arguments: Iterable[object]) -> str:
    return ", ".join(map(str, arguments))


def declare_float_tensor(variable: str, *shape: int) -> TensorExpression:
    return TensorExpression(f"torch.rand({format_arguments(shape)})", shape).assign_to(variable)


def declare_integer_tensor(variable: str, high: int, *shape: int) -> TensorExpression:
    return TensorExpression(f"torch.randint(0, {high}, size={shape})", shape).assign_to(variable)


def sample_distinct_sizes(rng: Random, count: int) -> list[int]:
    """Return `count` distinct sizes, so that each can be traced from the code to the answer."""
    return rng.sample(range(2, 10), count)


def choose_valid_or_invalid(rng: Random, valid: int, invalid: int) -> int:
    """Return `valid` with probability 0.75, and otherwise `invalid`."""
    return valid if rng.random() < 0.75 else invalid


def make_shape_question_generator(
    generate_expression: Callable[[Random], TensorExpression],
) -> QuestionGenerator:
    """Convert a generator of expressions to a generator of questions about their shape."""

    @wraps(generate_expression)
    def generate_shape_question(rng: Random) -> Question:
        y = generate_expression(rng).assign_to("y")
        return Question(
            statements=y.setup,
            prompt="What shape is y, or is it an error?",
            answer_format=SHAPE_FORMAT,
            answer_expression="y.shape",
            predicted_answer=ERROR if y.raises else format_shape(y.shape),
            explanation=y.render_explanation(),
        )

    return generate_shape_question
