"""Generators of questions on the shapes in layers, losses, normalization and attention."""

from dataclasses import replace
from random import Random

from autograder.quiz import shape_rules
from autograder.quiz.diagrams import Shape, ShapeRow
from autograder.quiz.expressions import (
    TensorExpression,
    choose_valid_or_invalid,
    declare_float_tensor,
    declare_integer_tensor,
    derive_expression,
    make_shape_question_generator,
    sample_distinct_sizes,
)


def declare_module(variable: str, constructor_call: str) -> TensorExpression:
    return TensorExpression(f"nn.{constructor_call}").assign_to(variable)


def build_required_size_diagram_row(x: TensorExpression, dim: int, required_size: int) -> ShapeRow:
    """Return a diagram row that says whether dimension `dim` of `x` has `required_size`."""
    if x.shape[dim] == required_size:
        return x.build_diagram_row([dim], f"{required_size}, as needed")
    return x.build_diagram_row([dim], f"{x.shape[dim]}, but must be {required_size}")


def derive_linear_layer_expression(
    x: TensorExpression, fan_in: int, fan_out: int
) -> TensorExpression:
    layer = declare_module("layer", f"Linear({fan_in}, {fan_out})")
    rule = (
        f"`nn.Linear({fan_in}, {fan_out})` works on the last dimension only. It takes {fan_in} "
        f"input features and gives {fan_out} output features."
    )
    shape = (*x.shape[:-1], fan_out) if x.shape[-1] == fan_in else None
    row = build_required_size_diagram_row(x, -1, fan_in)
    return derive_expression(f"layer({x.code})", shape, [x, layer], rule, [row])


@make_shape_question_generator
def generate_weight_and_bias_question(rng: Random) -> TensorExpression:
    batch_size, fan_in, fan_out = sample_distinct_sizes(rng, 3)
    x = declare_float_tensor("x", batch_size, fan_in)
    w = declare_float_tensor("w", fan_in, fan_out)
    h = shape_rules.derive_matmul_expression(x, w).assign_to("h")
    bias_shape = rng.choice([(fan_out,), (fan_out,), (1, fan_out), (fan_in,), (fan_out, 1)])
    return shape_rules.derive_elementwise_expression(h, "+", declare_float_tensor("b", *bias_shape))


@make_shape_question_generator
def generate_linear_layer_question(rng: Random) -> TensorExpression:
    fan_out, *shape = sample_distinct_sizes(rng, rng.choice([3, 4]))
    fan_in = choose_valid_or_invalid(rng, shape[-1], shape[-2])
    return derive_linear_layer_expression(declare_float_tensor("x", *shape), fan_in, fan_out)


@make_shape_question_generator
def generate_cross_entropy_question(rng: Random) -> TensorExpression:
    batch_size, class_count = sample_distinct_sizes(rng, 2)
    target_count = choose_valid_or_invalid(rng, batch_size, class_count)
    reduction = rng.choice(["mean", "sum", "none", "none", "none"])
    logits = declare_float_tensor("logits", batch_size, class_count)
    targets = declare_integer_tensor("targets", class_count, target_count)
    arguments = "logits, targets"
    if reduction != "mean":
        arguments += f', reduction="{reduction}"'
    rule = "`cross_entropy` needs one target for each row of logits, and gives one loss for each. "
    shape: Shape | None
    if target_count != batch_size:
        shape = None
    elif reduction == "none":
        shape = (batch_size,)
        rule += '`reduction="none"` returns them all.'
    else:
        shape = ()
        rule += f"It returns their {reduction}: a scalar, of shape ()."
    rows = [
        logits.build_diagram_row([0], "rows"),
        build_required_size_diagram_row(targets, 0, batch_size),
    ]
    return derive_expression(f"F.cross_entropy({arguments})", shape, [logits, targets], rule, rows)


@make_shape_question_generator
def generate_batch_statistics_question(rng: Random) -> TensorExpression:
    x = declare_float_tensor("x", *sample_distinct_sizes(rng, rng.choice([2, 3])))
    dims = rng.choice([(0,), (-1,), (0, 1) if x.rank == 3 else (1,)])
    method, operator = rng.choice([("mean", "-"), ("std", "/")])
    statistic = shape_rules.derive_reduction_expression(x, method, dims, keepdim=rng.random() < 0.5)
    if rng.random() < 0.5:
        return statistic
    return shape_rules.derive_elementwise_expression(x, operator, statistic.assign_to(method))


@make_shape_question_generator
def generate_batch_norm_question(rng: Random) -> TensorExpression:
    x = declare_float_tensor("x", *sample_distinct_sizes(rng, rng.choice([2, 3, 3])))
    wrong_dim = -1 if x.rank == 3 else 0
    feature_count = choose_valid_or_invalid(rng, x.shape[1], x.shape[wrong_dim])
    norm = declare_module("norm", f"BatchNorm1d({feature_count})")
    rule = (
        "`nn.BatchNorm1d` expects its features in dimension 1 (counting from 0), even when that "
        "is not the last. It reduces over all other dimensions, to one mean for each feature. Its "
        "output has the shape of its input."
    )
    shape = x.shape if x.shape[1] == feature_count else None
    row = build_required_size_diagram_row(x, 1, feature_count)
    out = derive_expression("norm(x)", shape, [x, norm], rule, [row])
    if out.raises or rng.random() < 0.5:
        return out
    forward_call = TensorExpression("", setup=(*out.setup, out.code))
    row = x.build_diagram_row([1], "features")
    return derive_expression("norm.running_mean", (feature_count,), [forward_call], rule, [row])


@make_shape_question_generator
def generate_grouped_steps_question(rng: Random) -> TensorExpression:
    batch_size, channel_count, fan_out = sample_distinct_sizes(rng, 3)
    group_size = rng.choice([2, 2, 4])
    group_count = rng.randint(1, 4)
    x = declare_float_tensor("x", batch_size, group_size * group_count, channel_count)
    trailing_sizes = rng.choice([(-1, group_size * channel_count), (group_count, -1)])
    groups = shape_rules.derive_reshape_expression(x, "view", batch_size, *trailing_sizes)
    conclusion = (
        f"So {group_size} consecutive positions, of {channel_count} features each, are now "
        "concatenated."
    )
    groups = replace(groups, explanation=(*groups.explanation, conclusion))
    if rng.random() < 0.4:
        return groups
    fan_in = choose_valid_or_invalid(rng, group_size * channel_count, channel_count)
    return derive_linear_layer_expression(groups.assign_to("groups"), fan_in, fan_out)


@make_shape_question_generator
def generate_attention_question(rng: Random) -> TensorExpression:
    sizes = sample_distinct_sizes(rng, 6)
    batch_size, head_count, query_count, key_count, key_size, value_size = sizes
    batch_shape = rng.choice([(batch_size,), (batch_size, head_count)])
    key_count = rng.choice([key_count, query_count])
    q = declare_float_tensor("q", *batch_shape, query_count, key_size)
    k = declare_float_tensor("k", *batch_shape, key_count, key_size)
    if rng.random() < 0.2:
        return shape_rules.derive_matmul_expression(q, k)
    scores = shape_rules.derive_matmul_expression(
        q, shape_rules.derive_transpose_expression(k, -2, -1)
    )
    if rng.random() < 0.5:
        return scores
    v = declare_float_tensor("v", *batch_shape, key_count, value_size)
    return shape_rules.derive_matmul_expression(scores.assign_to("scores"), v)


@make_shape_question_generator
def generate_attention_heads_question(rng: Random) -> TensorExpression:
    batch_size, step_count, head_count, head_size = sample_distinct_sizes(rng, 4)
    if rng.random() < 0.5:
        x = declare_float_tensor("x", batch_size, step_count, head_count * head_size)
        heads = shape_rules.derive_reshape_expression(
            x, "view", batch_size, step_count, head_count, -1
        )
        return shape_rules.derive_transpose_expression(heads.assign_to("heads"), 1, 2)
    x = declare_float_tensor("x", batch_size, head_count, step_count, head_size)
    by_step = shape_rules.derive_transpose_expression(x, 1, 2).assign_to("by_step")
    return shape_rules.derive_reshape_expression(by_step, "reshape", batch_size, step_count, -1)


@make_shape_question_generator
def generate_recurrent_layer_question(rng: Random) -> TensorExpression:
    *leading_sizes, input_size, hidden_size = sample_distinct_sizes(rng, 4)
    layer_count = rng.choice([1, 1, 2, 3])
    direction_count = rng.choice([1, 1, 2])
    is_batch_first = rng.random() < 0.5
    is_lstm = rng.random() < 0.7

    arguments = f"{input_size}, {hidden_size}"
    if layer_count > 1:
        arguments += f", num_layers={layer_count}"
    if direction_count > 1:
        arguments += ", bidirectional=True"
    if is_batch_first:
        arguments += ", batch_first=True"
    if is_lstm:
        rnn = declare_module("rnn", f"LSTM({arguments})")
        forward_call = "out, (h, c) = rnn(x)"
        state_names = ["h", "c"]
    else:
        rnn = declare_module("rnn", f"GRU({arguments})")
        forward_call = "out, h = rnn(x)"
        state_names = ["h"]
    x = declare_float_tensor("x", *leading_sizes, input_size)
    inputs = [x, rnn, TensorExpression("", setup=(forward_call,))]

    if rng.random() < 0.4:
        rule = (
            "`out` holds the last layer's output at every time step, so only the last size "
            f"changes: to the hidden size, {hidden_size}"
        )
        note = "hidden size"
        if direction_count > 1:
            rule += ", once for each of the two directions"
            note = "2 * hidden size"
        shape = (*leading_sizes, direction_count * hidden_size)
        return derive_expression(
            "out", shape, inputs, f"{rule}.", [x.build_diagram_row()], [-1], note
        )

    state_name = rng.choice(state_names)
    rule = (
        f"`{state_name}` is the state after the last time step, so it has no time dimension. "
        "Its shape is always (layers * directions, batch, hidden size). "
    )
    if is_batch_first:
        batch_dim = 0
        rule += "With `batch_first`, x is read as (batch, time, features)."
    else:
        batch_dim = 1
        rule += "Without `batch_first`, x is read as (time, batch, features)."
    shape = (layer_count * direction_count, x.shape[batch_dim], hidden_size)
    row = x.build_diagram_row([batch_dim], "batch")
    note = f"layers * directions = {layer_count} * {direction_count}"
    return derive_expression(state_name, shape, inputs, rule, [row], [0], note)


@make_shape_question_generator
def generate_chunk_question(rng: Random) -> TensorExpression:
    chunk_count = rng.choice([2, 3, 4])
    dim = rng.choice([0, 1, 1, -1])
    shape = [chunk_count * size for size in rng.sample(range(1, 6), 2)]
    gates = declare_float_tensor("gates", *shape)
    shape[dim] //= chunk_count
    rule = (
        f"`chunk({chunk_count})` makes {chunk_count} chunks, not chunks of size {chunk_count}. It "
        "splits along the given dimension, and `[0]` is the first chunk. "
        f"{shape_rules.explain_dim_numbering(gates, dim)}"
    )
    code = f"gates.chunk({chunk_count}, dim={dim})[0]"
    row = gates.build_diagram_row([dim], f"split in {chunk_count}")
    return derive_expression(code, shape, [gates], rule, [row])
