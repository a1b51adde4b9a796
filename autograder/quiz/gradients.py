"""Generators of questions on what `backward` stores in `.grad`."""

from dataclasses import dataclass
from enum import Enum, auto
from random import Random

from autograder.quiz.answers import ERROR, INTEGER_FORMAT, build_subset_answer_format, format_names
from autograder.quiz.questions import Question

LEAF_STATEMENT = "$ = torch.ones(3, requires_grad=True)"


class GradientFlow(Enum):
    """What happens to the gradient of the loss at a tensor."""

    ACCUMULATED = auto()
    # The gradient passes through the tensor to a leaf, and is not stored in it.
    NON_LEAF = auto()
    DISCONNECTED = auto()


@dataclass(frozen=True)
class GradientScenario:
    """The `statements` that create a tensor, and its term in the loss. `$` stands for its name."""

    flow: GradientFlow
    reason: str
    loss_term: str = "$"
    statements: tuple[str, ...] = (LEAF_STATEMENT,)


USAGES_WITH_GRAD = [
    GradientScenario(GradientFlow.ACCUMULATED, "it is a leaf, and the loss is computed from it"),
    GradientScenario(
        GradientFlow.ACCUMULATED,
        "`clone` copies the values, but gradients flow back through it",
        "$.clone()",
    ),
    GradientScenario(
        GradientFlow.ACCUMULATED, "its gradient is all zeros, but it does get one", "0 * $"
    ),
    GradientScenario(
        GradientFlow.ACCUMULATED,
        "gradients flow back through a conversion to another floating-point dtype",
        "$.double()",
    ),
    GradientScenario(
        GradientFlow.ACCUMULATED,
        "gradient tracking starts after the multiplication, so the product is the leaf",
        statements=("$ = (torch.ones(3) * 0.1).requires_grad_()",),
    ),
    GradientScenario(
        GradientFlow.ACCUMULATED,
        "`-=` under `no_grad` changes its values in place, and it stays the same leaf",
        statements=(LEAF_STATEMENT, "with torch.no_grad():\n    $ -= 0.1"),
    ),
]
USAGES_WITHOUT_GRAD = [
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "it was created without `requires_grad`",
        statements=("$ = torch.ones(3)",),
    ),
    GradientScenario(GradientFlow.DISCONNECTED, "the loss does not use it", ""),
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "`detach` gives its values, detached from the graph",
        "$.detach()",
    ),
    GradientScenario(
        GradientFlow.DISCONNECTED, "`.data` gives its values, detached from the graph", "$.data"
    ),
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "`long` gives integers, and integers have no gradient",
        "$.long()",
    ),
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "`argmax` gives an integer, and integers have no gradient",
        "$.argmax()",
    ),
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "$2 was computed under `no_grad`, so the graph does not connect it to $",
        "$2",
        (LEAF_STATEMENT, "with torch.no_grad():\n    $2 = $ * 2"),
    ),
    GradientScenario(
        GradientFlow.DISCONNECTED,
        "`$ = $ - 0.1` rebinds the name to a new tensor, which under `no_grad` tracks no gradient",
        statements=(LEAF_STATEMENT, "with torch.no_grad():\n    $ = $ - 0.1"),
    ),
    GradientScenario(
        GradientFlow.NON_LEAF,
        "it is the result of `* 0.1`, so not a leaf. The leaf is the unnamed `torch.ones`",
        statements=("$ = torch.ones(3, requires_grad=True) * 0.1",),
    ),
    GradientScenario(
        GradientFlow.NON_LEAF,
        "`$ = $ - 0.1` rebinds the name to a non-leaf tensor. The old $ gets the gradient",
        statements=(LEAF_STATEMENT, "$ = $ - 0.1"),
    ),
]
LEAF_RULE = (
    "`backward` fills in `.grad` only for leaves that the loss is connected to. A leaf is a tensor "
    "with `requires_grad` that was not computed from another such tensor."
)


def generate_leaf_gradient_question(rng: Random) -> Question:
    names = "abc"[: rng.choice([2, 2, 3])]
    # Sampled without replacement, so at most one tensor is unused and the loss has a term.
    pools = [rng.sample(USAGES_WITH_GRAD, len(names)), rng.sample(USAGES_WITHOUT_GRAD, len(names))]
    statements = []
    loss_terms = []
    names_with_grad = []
    flows = set()
    explanation = [LEAF_RULE]
    for name in names:
        usage = rng.choice(pools).pop()
        flows.add(usage.flow)
        for statement in usage.statements:
            statements.append(statement.replace("$", name))
        if usage.loss_term:
            loss_terms.append(usage.loss_term.replace("$", name))
        reason = usage.reason.replace("$", name)
        if usage.flow is GradientFlow.ACCUMULATED:
            names_with_grad.append(name)
            explanation.append(f"{name} gets one: {reason}.")
        else:
            explanation.append(f"{name} gets none: {reason}.")
    answer = format_names(names_with_grad)
    if flows == {GradientFlow.DISCONNECTED}:
        answer = ERROR
        explanation.append("So the loss is connected to no leaf, and `backward` raises an error.")
    return Question(
        statements=(*statements, f"loss = torch.sum({' + '.join(loss_terms)})", "loss.backward()"),
        prompt=f"Which of {format_names(names)} now have a .grad? (names, none or error)",
        answer_format=build_subset_answer_format(names),
        answer_expression=f"[name for name in {names!r} if globals()[name].grad is not None]",
        predicted_answer=answer,
        explanation=tuple(explanation),
    )


def generate_gradient_accumulation_question(rng: Random) -> Question:
    statements = [f"w = torch.tensor({rng.randint(1, 9)}.0, requires_grad=True)"]
    gradient = 0
    trace_lines = []
    for index, factor in enumerate(rng.sample(range(2, 10), rng.choice([2, 3]))):
        if index > 0 and rng.random() < 0.3:
            statements.append(rng.choice(["w.grad = None", "w.grad.zero_()"]))
            trace_lines.append(f"    {statements[-1]:<22}cleared")
            gradient = 0
        statements.append(f"({factor} * w).backward()")
        trace_lines.append(f"    {statements[-1]:<22}{gradient} + {factor} = {gradient + factor}")
        gradient += factor
    rule = (
        "The derivative of k * w with respect to w is k. Gradients accumulate: `backward` adds "
        "to `.grad`, and never replaces it. This is why a training loop clears them at each step."
    )
    return Question(
        statements=tuple(statements),
        prompt="What number is w.grad now?",
        answer_format=INTEGER_FORMAT,
        answer_expression="int(w.grad)",
        predicted_answer=str(gradient),
        explanation=(rule, "\n".join(trace_lines)),
    )
