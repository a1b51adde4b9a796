"""Generators of questions on whether the rows of a matrix sum to 1."""

from random import Random

from autograder.quiz import shape_rules
from autograder.quiz.answers import ERROR, NO, YES, YES_NO_FORMAT
from autograder.quiz.expressions import (
    TensorExpression,
    declare_float_tensor,
    sample_distinct_sizes,
)
from autograder.quiz.questions import Question, balance_yes_and_no

# Keyed by whether the totals are row sums, and whether they broadcast as a column.
DIVISION_OUTCOMES = {
    (True, True): "each row is divided by its own total.",
    (True, False): "column j is divided by the total of row j, and nothing sums to 1.",
    (False, True): "row i is divided by the total of column i, and nothing sums to 1.",
    (False, False): "each column is divided by its own total: the columns sum to 1 instead.",
}
# The code with `{}` for the dimension, whether it sums to 1 along that dimension, and the reason.
SOFTMAX_VARIANTS = [
    ("x.softmax(dim={})", True, ""),
    ("(x + 5).softmax(dim={})", True, "Adding a constant to all logits changes nothing."),
    ("(x / 2).softmax(dim={})", True, "Dividing the logits only flattens the distribution."),
    ("x.log_softmax(dim={}).exp()", True, "`exp` undoes the log of `log_softmax`."),
    ("x.log_softmax(dim={})", False, "But `log_softmax` gives their logs, which are negative."),
    ("x.softmax(dim={}) / 2", False, "But halving them afterwards makes each sum 0.5."),
]


def build_row_sum_question(
    expression: TensorExpression, rows_sum_to_one: bool, conclusion: str = ""
) -> Question:
    p = expression.assign_to("p")
    if p.raises:
        answer = ERROR
    elif rows_sum_to_one:
        answer = YES
    else:
        answer = NO
    explanation = p.render_explanation()
    if conclusion:
        explanation += (conclusion,)
    return Question(
        statements=p.setup,
        prompt="Does every row of p sum to 1? (yes, no or error)",
        answer_format=YES_NO_FORMAT,
        answer_expression="bool((p.sum(dim=1) - 1).abs().max() < 1e-4)",
        predicted_answer=answer,
        explanation=explanation,
    )


@balance_yes_and_no
def generate_row_normalization_question(rng: Random) -> Question:
    row_count, other_size = sample_distinct_sizes(rng, 2)
    # A square matrix is favored, because a wrong broadcast then raises no error.
    x = declare_float_tensor("x", row_count, rng.choice([row_count, row_count, other_size]))
    dim = rng.choice([0, 1, 1, -1])
    keepdim = rng.random() < 0.4
    totals = shape_rules.derive_reduction_expression(x, "sum", (dim,), keepdim)
    if not keepdim and rng.random() < 0.4:
        totals = shape_rules.derive_unsqueeze_expression(totals.assign_to("sums"), rng.randrange(2))
    p = shape_rules.derive_elementwise_expression(x, "/", totals.assign_to("totals"))
    if p.raises:
        advice = f"Dividing rows needs a column with one total for each: shape ({row_count}, 1)."
        return build_row_sum_question(p, False, advice)
    are_row_sums = dim != 0
    is_column = totals.shape[1:] == (1,)
    conclusion = (
        f"These are the totals of the {'rows' if are_row_sums else 'columns'}, and shape "
        f"{totals.shape} broadcasts as a {'column' if is_column else 'row'}. "
        f"So {DIVISION_OUTCOMES[are_row_sums, is_column]}"
    )
    return build_row_sum_question(p, are_row_sums and is_column, conclusion)


@balance_yes_and_no
def generate_softmax_question(rng: Random) -> Question:
    x = declare_float_tensor("x", *sample_distinct_sizes(rng, 2))
    dim = rng.choice([0, 1, -1])
    code_template, is_normalized, reason = rng.choice(SOFTMAX_VARIANTS)
    direction = "down each column" if dim == 0 else "along each row"
    rule = (
        "Softmax gives probabilities that sum to 1 along the given dimension. In a matrix, "
        f"dimension {dim} runs {direction}. {reason}"
    )
    p = TensorExpression(code_template.format(dim), x.shape, x.setup, (rule,))
    if not is_normalized:
        return build_row_sum_question(p, False)
    if dim == 0:
        return build_row_sum_question(p, False, "The columns sum to 1, and the rows do not.")
    return build_row_sum_question(p, True, "So each row sums to 1.")
