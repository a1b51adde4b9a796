"""Generators of questions on the output shapes of tensor operations."""

from dataclasses import replace
from random import Random

from autograder.quiz import shape_rules
from autograder.quiz.expressions import (
    TensorExpression,
    choose_valid_or_invalid,
    declare_float_tensor,
    declare_integer_tensor,
    derive_expression,
    make_shape_question_generator,
    sample_distinct_sizes,
)

FULL_SLICE = slice(None)
# Indexed by rank, and formatted with the sizes.
TENSOR_LITERAL_RULES = (
    "A number without brackets is a scalar, with no dimensions. That shape is written ().",
    "One level of brackets makes one dimension. Its size is the number of elements: {}.",
    "Two levels of brackets make two dimensions: first the number of inner lists, {}, and then "
    "the number of elements in each, {}.",
)


@make_shape_question_generator
def generate_tensor_literal_question(rng: Random) -> TensorExpression:
    rank = rng.choice([0, 1, 1, 2, 2, 2, 2])
    shape = [rng.randint(1, 4) for _ in range(rank)]
    rule = TENSOR_LITERAL_RULES[rank].format(*shape)
    row_lengths = [shape[1]] * shape[0] if rank == 2 else shape
    is_ragged = len(row_lengths) > 1 and rng.random() < 0.3
    if is_ragged:
        row_lengths[-1] += 1
        rule = (
            "The rows of a tensor must have the same length. Here the first has length "
            f"{row_lengths[0]}, and the last {row_lengths[-1]}."
        )
    rows = []
    for length in row_lengths:
        rows.append([rng.randrange(10) for _ in range(length)])
    literal: object = rng.randrange(10)
    if rank == 1:
        literal = rows[0]
    elif rank == 2:
        literal = rows
    code = f"torch.tensor({literal})"
    return TensorExpression(code, tuple(shape), explanation=(rule,), raises=is_ragged)


@make_shape_question_generator
def generate_indexing_question(rng: Random) -> TensorExpression:
    x = declare_float_tensor("x", *sample_distinct_sizes(rng, rng.choice([1, 2, 2, 2, 3])))
    indices: list[shape_rules.Index] = []
    for size in x.shape[: rng.randint(1, x.rank)]:
        position = rng.choice([0, -1, rng.randrange(size), size])
        partial_slice = rng.choice([slice(1, None), slice(-1), slice(rng.randrange(1, size))])
        other_slice = FULL_SLICE if x.rank > 1 else partial_slice
        candidates: list[shape_rules.Index] = [position, partial_slice, other_slice]
        indices.append(rng.choice(candidates))
    if indices.count(FULL_SLICE) == len(indices):
        indices[-1] = 0
    return shape_rules.derive_basic_indexing_expression(x, *indices)


@make_shape_question_generator
def generate_broadcasting_question(rng: Random) -> TensorExpression:
    *output_shape, invalid_size = sample_distinct_sizes(rng, rng.choice([3, 3, 4]))
    first_shape = [rng.choice([size, size, 1]) for size in output_shape]
    second_shape = list(output_shape)
    for dim, size in enumerate(first_shape):
        if size != 1:
            second_shape[dim] = rng.choice([size, 1])
    second_shape = second_shape[rng.randrange(len(output_shape)) :]
    if rng.random() < 0.35:
        # The first option is a common mistake: it would broadcast if shapes aligned on the left.
        second_shape = rng.choice([output_shape[:-1], [*second_shape[:-1], invalid_size]])
    a_shape, b_shape = rng.sample([first_shape, second_shape], 2)
    a = declare_float_tensor("a", *a_shape)
    b = declare_float_tensor("b", *b_shape)
    return shape_rules.derive_elementwise_expression(a, rng.choice("+-*/"), b)


@make_shape_question_generator
def generate_reduction_question(rng: Random) -> TensorExpression:
    x = declare_float_tensor("x", *sample_distinct_sizes(rng, rng.choice([2, 2, 3])))
    dims = () if rng.random() < 0.1 else (rng.randrange(-1, x.rank),)
    method = rng.choice(["sum", "sum", "mean"])
    return shape_rules.derive_reduction_expression(x, method, dims, keepdim=rng.random() < 0.5)


@make_shape_question_generator
def generate_matmul_question(rng: Random) -> TensorExpression:
    batch_size, n, k, m = sample_distinct_sizes(rng, 4)
    a_shape = rng.choice([(n, k), (n, k), (n, k), (batch_size, n, k), (k,)])
    vector_length = choose_valid_or_invalid(rng, k, n)
    b_shape = rng.choice([(k, m), (k, m), (k, m), (m, k), (vector_length,)])
    a = declare_float_tensor("a", *a_shape)
    b = declare_float_tensor("b", *b_shape)
    return shape_rules.derive_matmul_expression(a, b)


@make_shape_question_generator
def generate_transposed_matmul_question(rng: Random) -> TensorExpression:
    n, k, m = sample_distinct_sizes(rng, 3)
    inner_size = choose_valid_or_invalid(rng, k, m)
    outer_size = m + k - inner_size
    if rng.random() < 0.5:
        a = shape_rules.derive_transpose_expression(declare_float_tensor("a", k, n), 0, 1)
        b = declare_float_tensor("b", inner_size, outer_size)
    else:
        a = declare_float_tensor("a", n, k)
        b = shape_rules.derive_transpose_expression(
            declare_float_tensor("b", outer_size, inner_size), 0, 1
        )
    return shape_rules.derive_matmul_expression(a, b)


@make_shape_question_generator
def generate_row_lookup_question(rng: Random) -> TensorExpression:
    row_count, column_count, *ids_shape = sample_distinct_sizes(rng, rng.choice([3, 4, 4]))
    table_shape = rng.choice([(row_count, column_count)] * 4 + [(row_count,)])
    table = declare_float_tensor("table", *table_shape)
    return shape_rules.derive_row_lookup_expression(
        table, declare_integer_tensor("ids", row_count, *ids_shape)
    )


@make_shape_question_generator
def generate_advanced_indexing_question(rng: Random) -> TensorExpression:
    row_count, column_count, length, invalid_length = sample_distinct_sizes(rng, 4)
    row_ids_shape = rng.choice([(length,), (length,), (length,), (invalid_length,), (length, 1)])
    table = declare_float_tensor("table", row_count, column_count)
    row_ids = declare_integer_tensor("rows", row_count, *row_ids_shape)
    column_ids = declare_integer_tensor("columns", column_count, length)
    return shape_rules.derive_advanced_indexing_expression(table, row_ids, column_ids)


@make_shape_question_generator
def generate_one_hot_question(rng: Random) -> TensorExpression:
    class_count, fan_out, *ids_shape = sample_distinct_sizes(rng, rng.choice([3, 3, 4]))
    ids = declare_integer_tensor("ids", class_count, *ids_shape)
    one_hot = shape_rules.derive_one_hot_expression(ids, class_count)
    if rng.random() < 0.5:
        return one_hot
    one_hot = replace(one_hot, code=f"{one_hot.code}.float()").assign_to("hot")
    fan_in = choose_valid_or_invalid(rng, class_count, ids_shape[0])
    return shape_rules.derive_matmul_expression(one_hot, declare_float_tensor("w", fan_in, fan_out))


@make_shape_question_generator
def generate_reshape_question(rng: Random) -> TensorExpression:
    shape = rng.sample(range(2, 7), rng.choice([2, 3]))
    first_size, last_size = shape[0], shape[-1]
    random_size = rng.randint(2, 6)
    new_shape = rng.choice(
        [
            (-1,),
            (first_size, -1),
            (-1, first_size),
            (-1, random_size),
            (random_size, -1),
            (last_size, first_size * shape[1]),
        ]
    )
    if len(shape) == 2 and -1 not in new_shape:
        new_shape = (last_size, choose_valid_or_invalid(rng, first_size, first_size + 1))
    method = rng.choice(["view", "reshape"])
    return shape_rules.derive_reshape_expression(
        declare_float_tensor("x", *shape), method, *new_shape
    )


@make_shape_question_generator
def generate_dimension_change_question(rng: Random) -> TensorExpression:
    a, b, c = sample_distinct_sizes(rng, 3)
    x_2d = declare_float_tensor("x", a, b)
    x_3d = declare_float_tensor("x", a, b, c)
    squeezable_x = declare_float_tensor("x", *rng.choice([(a, 1, c), (1, 1, c), (1, b, 1)]))
    start_dim = rng.randrange(2)
    candidates = [
        shape_rules.derive_transpose_expression(x_2d, 0, 1),
        shape_rules.derive_transpose_expression(
            x_3d, *rng.choice([(0, 1), (1, 2), (0, 2), (-2, -1)])
        ),
        shape_rules.derive_flatten_expression(x_3d, start_dim, start_dim + 1),
        shape_rules.derive_unsqueeze_expression(x_2d, rng.randrange(-1, 3)),
        shape_rules.derive_squeeze_expression(squeezable_x, rng.choice([None, 0, 1])),
        shape_rules.derive_basic_indexing_expression(x_2d, *rng.sample([FULL_SLICE, None], 2)),
    ]
    return rng.choice(candidates)


@make_shape_question_generator
def generate_cat_or_stack_question(rng: Random) -> TensorExpression:
    *a_shape, other_size = sample_distinct_sizes(rng, rng.choice([2, 3, 3, 3]))
    function = rng.choice(["cat", "stack"])
    dim = rng.randrange(len(a_shape))
    b_shape = list(a_shape)
    unequal_probability = 0.7 if function == "cat" else 0.3
    if rng.random() < unequal_probability:
        b_shape[choose_valid_or_invalid(rng, dim, dim - 1)] = other_size
    a = declare_float_tensor("a", *a_shape)
    b = declare_float_tensor("b", *b_shape)
    return shape_rules.derive_cat_or_stack_expression(function, a, b, dim)


@make_shape_question_generator
def generate_gradient_shape_question(rng: Random) -> TensorExpression:
    n, k, m = sample_distinct_sizes(rng, 3)
    operator, w_shape = rng.choice(
        [("@", (k, m)), ("@", (k,)), ("+", (k,)), ("*", (n, 1)), ("+", (1, k)), ("*", (m, 1, 1))]
    )
    x = declare_float_tensor("x", n, k)
    w = TensorExpression(f"torch.rand({w_shape}, requires_grad=True)", w_shape).assign_to("w")
    if operator == "@":
        out = shape_rules.derive_matmul_expression(x, w).assign_to("out")
    else:
        out = shape_rules.derive_elementwise_expression(x, operator, w).assign_to("out")
    rule = "A gradient has one derivative for each element of its tensor, so it has the same shape."
    if rng.random() < 0.5:
        rule += " If an element of w was used many times, the gradients of its uses are summed."
        out = replace(out, setup=(*out.setup, "out.sum().backward()"), explanation=())
        return derive_expression("w.grad", w.shape, [out], rule, [w.build_diagram_row()])
    out = replace(out, setup=(*out.setup, "out.retain_grad()", "out.sum().backward()"))
    return derive_expression("out.grad", out.shape, [out], rule, [out.build_diagram_row()])
