"""The generator of questions on which operations return a view, and which a copy."""

from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from autograder.quiz.answers import ERROR, NO, YES, YES_NO_FORMAT
from autograder.quiz.questions import Question, balance_yes_and_no

SHARES_STORAGE_EXPRESSION = "a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()"


class ViewOrCopyBehavior(Enum):
    VIEW = auto()
    NON_CONTIGUOUS_VIEW = auto()
    COPY = auto()
    COPY_IF_NON_CONTIGUOUS = auto()
    ERROR_IF_NON_CONTIGUOUS = auto()


@dataclass(frozen=True)
class TensorOperation:
    code: str
    effect: ViewOrCopyBehavior
    rule: str


FIRST_OPERATIONS = [
    TensorOperation(
        ".T",
        ViewOrCopyBehavior.NON_CONTIGUOUS_VIEW,
        "is a view: it reads the same memory in another order",
    ),
    TensorOperation(
        "[:, 1:]",
        ViewOrCopyBehavior.NON_CONTIGUOUS_VIEW,
        "is a slice, so a view: it skips an element in each row",
    ),
    TensorOperation(
        "[1:]", ViewOrCopyBehavior.VIEW, "is a slice, so a view: it starts one row later"
    ),
    TensorOperation(
        "[0]", ViewOrCopyBehavior.VIEW, "is a view of one row, since the index is a plain integer"
    ),
    TensorOperation(
        ".detach()",
        ViewOrCopyBehavior.VIEW,
        "detaches from the computation graph, but shares the memory",
    ),
    TensorOperation(
        ".data", ViewOrCopyBehavior.VIEW, "is the same memory, detached from the computation graph"
    ),
    TensorOperation(".clone()", ViewOrCopyBehavior.COPY, "always makes a copy"),
    TensorOperation(
        "[[0, 1]]", ViewOrCopyBehavior.COPY, "indexes with a list, and that always makes a copy"
    ),
    TensorOperation(
        "[a > 0]", ViewOrCopyBehavior.COPY, "indexes with a mask, and that always makes a copy"
    ),
    TensorOperation(
        ".mul(1)", ViewOrCopyBehavior.COPY, "is arithmetic, which puts its result in new memory"
    ),
    TensorOperation(
        ".mul_(2)",
        ViewOrCopyBehavior.VIEW,
        "ends in `_`, so it works in place and returns a itself",
    ),
    TensorOperation(
        ".float()", ViewOrCopyBehavior.VIEW, "has nothing to convert, so it returns a itself"
    ),
    TensorOperation(
        ".double()", ViewOrCopyBehavior.COPY, "converts float32 to float64, which needs new memory"
    ),
]
COPY_IF_NEEDED_RULE = (
    "makes a view if the elements are contiguous (row by row with no gaps), and otherwise a copy"
)
SECOND_OPERATIONS = [
    TensorOperation(".reshape(-1)", ViewOrCopyBehavior.COPY_IF_NON_CONTIGUOUS, COPY_IF_NEEDED_RULE),
    TensorOperation(".flatten()", ViewOrCopyBehavior.COPY_IF_NON_CONTIGUOUS, COPY_IF_NEEDED_RULE),
    TensorOperation(
        ".contiguous()", ViewOrCopyBehavior.COPY_IF_NON_CONTIGUOUS, COPY_IF_NEEDED_RULE
    ),
    TensorOperation(
        ".view(-1)",
        ViewOrCopyBehavior.ERROR_IF_NON_CONTIGUOUS,
        "never copies, so it needs the elements to be contiguous (row by row with no gaps)",
    ),
    TensorOperation(
        ".unsqueeze(0)", ViewOrCopyBehavior.VIEW, "is a view: it only adds a dimension of size 1"
    ),
    TensorOperation(".clone()", ViewOrCopyBehavior.COPY, "always makes a copy"),
]
NON_CONTIGUOUS_OPERATIONS = [
    operation
    for operation in FIRST_OPERATIONS
    if operation.effect is ViewOrCopyBehavior.NON_CONTIGUOUS_VIEW
]


def predict_memory_sharing(operations: list[TensorOperation]) -> tuple[str, list[str]]:
    """Return whether the result of `operations` shares its input's memory, and the explanation."""
    is_copy = False
    is_contiguous = True
    explanation = []
    for operation in operations:
        explanation.append(f"`{operation.code}` {operation.rule}.")
        match operation.effect:
            case ViewOrCopyBehavior.COPY:
                is_copy = True
            case ViewOrCopyBehavior.NON_CONTIGUOUS_VIEW:
                is_contiguous = False
            case ViewOrCopyBehavior.VIEW:
                pass
            case _ if is_contiguous:
                explanation[-1] += " Here they are."
            case ViewOrCopyBehavior.COPY_IF_NON_CONTIGUOUS:
                explanation[-1] += f" After `{operations[0].code}` they are not, so it copies."
                is_copy = True
            case ViewOrCopyBehavior.ERROR_IF_NON_CONTIGUOUS:
                explanation[-1] += f" After `{operations[0].code}` they are not, so it raises."
                return ERROR, explanation
    if is_copy:
        explanation.append("A copy was made, so writing into b would not change a.")
        return NO, explanation
    explanation.append("Nothing was copied, so writing into b would change a.")
    return YES, explanation


@balance_yes_and_no
def generate_shared_memory_question(rng: Random) -> Question:
    first = rng.choice(FIRST_OPERATIONS)
    second = rng.choice(SECOND_OPERATIONS)
    non_contiguous = rng.choice(NON_CONTIGUOUS_OPERATIONS)
    operations = rng.choice([[first], [first], [second], [first, second], [non_contiguous, second]])
    # Sizes start at 3, because a view with a single row or column could still be contiguous.
    row_count, column_count = rng.sample(range(3, 8), 2)
    method_chain = "".join(operation.code for operation in operations)
    answer, explanation = predict_memory_sharing(operations)
    return Question(
        statements=(f"a = torch.ones({row_count}, {column_count})", f"b = a{method_chain}"),
        prompt="Does b share memory with a? (yes, no or error)",
        answer_format=YES_NO_FORMAT,
        answer_expression=SHARES_STORAGE_EXPRESSION,
        predicted_answer=answer,
        explanation=tuple(explanation),
    )
