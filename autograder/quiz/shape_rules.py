"""Shape inference for torch's tensor operations, with explanations and without importing torch."""

from collections.abc import Sequence
from math import prod

from autograder.common.text import format_list
from autograder.quiz.diagrams import Shape
from autograder.quiz.expressions import TensorExpression, derive_expression, format_arguments

Index = int | slice | None


def explain_dim_numbering(x: TensorExpression, dim: int) -> str:
    if dim < 0:
        return f"A negative dimension counts from the end, so {dim} means dimension {dim % x.rank}."
    return "Dimensions count from 0."


def format_product(sizes: Sequence[int]) -> str:
    """Return text such as "2 * 3 = 6", or only the product if there are fewer than two sizes."""
    if len(sizes) < 2:
        return str(prod(sizes))
    return f"{' * '.join(map(str, sizes))} = {prod(sizes)}"


def derive_elementwise_expression(
    a: TensorExpression, operator: str, b: TensorExpression
) -> TensorExpression:
    code = f"{a.code} {operator} {b.code}"
    rule = (
        f"`{operator}` broadcasts: align the shapes on the right. In each dimension the sizes must "
        "be equal, or one must be 1 or missing, and that one is broadcast to match."
    )
    shorter, longer = (a, b) if a.rank <= b.rank else (b, a)
    shape = list(longer.shape)
    for dim in range(-1, -shorter.rank - 1, -1):
        a_size, b_size = a.shape[dim], b.shape[dim]
        if a_size != b_size and min(a_size, b_size) > 1:
            note = f"{a_size} against {b_size}, and neither is 1"
            rows = [a.build_diagram_row(), b.build_diagram_row([dim], note)]
            return derive_expression(code, None, [a, b], rule, rows)
        shape[dim] = max(a_size, b_size)
    rows = []
    for operand in (a, b):
        expanded_dims = []
        expanded_sizes = []
        for dim in range(-shorter.rank, 0):
            if operand.shape[dim] != shape[dim]:
                expanded_dims.append(dim)
                expanded_sizes.append(str(shape[dim]))
        rows.append(
            operand.build_diagram_row(expanded_dims, f"broadcast to {format_list(expanded_sizes)}")
        )
    missing_dims = range(longer.rank - shorter.rank)
    note = f"missing in {shorter.code}, so {shorter.code} is repeated"
    return derive_expression(code, shape, [a, b], rule, rows, missing_dims, note)


def derive_reduction_expression(
    x: TensorExpression, method: str, dims: Shape, keepdim: bool
) -> TensorExpression:
    """Return `x.method(dims, keepdim)`. If `dims` is empty, all dimensions are reduced."""
    if not dims:
        rule = f"With no `dim`, `{method}` reduces all dimensions to a scalar, of shape ()."
        row = x.build_diagram_row(range(x.rank), "all removed")
        return derive_expression(f"{x.code}.{method}()", (), [x], rule, [row])
    shape = []
    for dim, size in enumerate(x.shape):
        if dim not in dims and dim - x.rank not in dims:
            shape.append(size)
        elif keepdim:
            shape.append(1)
    arguments = f"dim={dims if len(dims) > 1 else dims[0]}"
    rule = f"`{method}` reduces each dimension in `dim`, and "
    if keepdim:
        arguments += ", keepdim=True"
        rule += "`keepdim=True` keeps it, with size 1. "
        row = x.build_diagram_row(dims, "kept as 1")
    else:
        rule += "without `keepdim` it is removed. "
        row = x.build_diagram_row(dims, "removed")
    rule += explain_dim_numbering(x, dims[0])
    return derive_expression(f"{x.code}.{method}({arguments})", shape, [x], rule, [row])


def derive_matmul_expression(a: TensorExpression, b: TensorExpression) -> TensorExpression:
    """Return `a @ b`. If `b` has batch dimensions, they must equal those of `a`."""
    if b.rank > 1:
        inner_dim = -2
        shape = (*a.shape[:-1], b.shape[-1])
        rule = (
            "`@` needs equal inner sizes (the columns on its left and the rows on its right), and "
            "sums over them: (n, k) @ (k, m) is (n, m)."
        )
    else:
        inner_dim = -1
        shape = a.shape[:-1]
        rule = (
            "`@` with a vector on its right needs the last sizes to be equal, and sums over them: "
            "(n, k) @ (k,) is (n,)."
        )
    if a.rank > 2:
        rule += " Dimensions before the last two are batch dimensions, and are kept."
    elif a.rank == 1:
        rule += " A vector on the left has no n, so the result has none."
    code = f"{a.code} @ {b.code}"
    if a.shape[-1] != b.shape[inner_dim]:
        note = f"{a.shape[-1]} against {b.shape[inner_dim]}: not equal"
        rows = [a.build_diagram_row([-1]), b.build_diagram_row([inner_dim], note)]
        return derive_expression(code, None, [a, b], rule, rows)
    rows = [a.build_diagram_row([-1]), b.build_diagram_row([inner_dim], "equal, so summed over")]
    return derive_expression(code, shape, [a, b], rule, rows)


def format_index(index: Index) -> str:
    if isinstance(index, slice):
        return f"{index.start or ''}:{index.stop or ''}"
    return str(index)


def describe_slice(positions: range, size: int) -> str:
    """Describe the `positions` that a slice selects from a dimension of `size`."""
    if len(positions) == size:
        return "a whole dimension"
    if len(positions) == 1:
        return f"only index {positions[0]}, but a slice never removes its dimension"
    return f"indices {positions[0]} to {positions[-1]}, which is {len(positions)} of the {size}"


def derive_basic_indexing_expression(x: TensorExpression, *indices: Index) -> TensorExpression:
    code = f"{x.code}[{format_arguments(map(format_index, indices))}]"
    shape = []
    removed_dims = []
    sentences = []
    if x.rank > 1:
        sentences.append("Indices apply to dimensions from the left.")
    dim = 0
    for index in indices:
        if index is None:
            shape.append(1)
            sentences.append("`None` adds a dimension of size 1, and uses no existing dimension.")
            continue
        size = x.shape[dim]
        if isinstance(index, slice):
            positions = range(size)[index]
            shape.append(len(positions))
            sentences.append(f"`{format_index(index)}` keeps {describe_slice(positions, size)}.")
        elif index >= size:
            rule = f"Indices start at 0, so a size of {size} has indices 0 to {size - 1}."
            row = x.build_diagram_row([dim], f"has no index {index}")
            return derive_expression(code, None, [x], rule, [row])
        else:
            removed_dims.append(dim)
            sentences.append(
                f"The integer `{index}` selects one position, so its dimension is removed."
            )
        dim += 1
    shape += x.shape[dim:]
    if slice(-1) in indices:
        sentences.append("A stop of -1 excludes the last index.")
    if dim < x.rank:
        sentences.append("A dimension with no index stays whole.")
    if not shape:
        sentences.append("The result is a scalar, of shape ().")
    rule = " ".join(dict.fromkeys(sentences))
    return derive_expression(code, shape, [x], rule, [x.build_diagram_row(removed_dims, "removed")])


def derive_row_lookup_expression(
    table: TensorExpression, ids: TensorExpression
) -> TensorExpression:
    """Return `table[ids]`, where `ids` is an integer tensor."""
    rule = (
        f"Indexing with a tensor of integers selects a whole row of {table.code} for each "
        f"integer. So the shape is that of {ids.code}, followed by that of one row."
    )
    if table.rank == 1:
        rule += " In a vector, a row is a scalar, which adds no dimension."
    rows = [table.build_diagram_row(range(1, table.rank), "one row"), ids.build_diagram_row()]
    shape = ids.shape + table.shape[1:]
    return derive_expression(f"{table.code}[{ids.code}]", shape, [table, ids], rule, rows)


def derive_advanced_indexing_expression(
    table: TensorExpression, row_ids: TensorExpression, column_ids: TensorExpression
) -> TensorExpression:
    """Return `table[row_ids, column_ids]`, for shapes (n,) or (n, 1), and (m,) respectively."""
    code = f"{table.code}[{row_ids.code}, {column_ids.code}]"
    inputs = [table, row_ids, column_ids]
    rule = (
        f"Two index tensors are read in pairs, a row index with a column index, and each pair "
        f"selects one element. So the result has the shape that {row_ids.code} and "
        f"{column_ids.code} broadcast to: aligned on the right, their sizes must be equal, "
        "or one must be 1."
    )
    broadcast = derive_elementwise_expression(row_ids, "+", column_ids)
    if broadcast.raises:
        note = f"{row_ids.shape[-1]} against {column_ids.shape[-1]}"
        rows = [row_ids.build_diagram_row(), column_ids.build_diagram_row([-1], note)]
        return derive_expression(code, None, inputs, rule, rows)
    rows = [row_ids.build_diagram_row(), column_ids.build_diagram_row()]
    if row_ids.shape[-1] == 1:
        rows[0] = row_ids.build_diagram_row([-1], f"broadcast to {column_ids.shape[-1]}")
    return derive_expression(code, broadcast.shape, inputs, rule, rows)


def derive_reshape_expression(
    x: TensorExpression, method: str, *new_shape: int
) -> TensorExpression:
    """Return `x.method(*new_shape)`, where `method` is view or reshape and `x` is contiguous."""
    code = f"{x.code}.{method}({format_arguments(new_shape)})"
    # A common prefix of both shapes cancels out, which keeps the arithmetic small.
    prefix_length = 0
    for old_size, new_size in zip(x.shape[:-1], new_shape[:-1], strict=False):
        if old_size != new_size:
            break
        prefix_length += 1
    old_sizes = x.shape[prefix_length:]
    explicit_sizes = [size for size in new_shape[prefix_length:] if size != -1]
    rule = f"`{method}` must keep the number of elements. "
    if prefix_length:
        rule += f"Both shapes start with {format_arguments(new_shape[:prefix_length])}; "
        rule += "after that, "
    else:
        rule += "In all, "
    rule += f"{x.code} has {format_product(old_sizes)}. "
    rows = [x.build_diagram_row()]

    if -1 not in new_shape:
        rule += f"The new shape has {format_product(explicit_sizes)}"
        if prod(old_sizes) != prod(explicit_sizes):
            return derive_expression(code, None, [x], f"{rule}, which differs.", rows)
        return derive_expression(code, new_shape, [x], f"{rule} too.", rows)

    inferred_size, remainder = divmod(prod(old_sizes), prod(explicit_sizes))
    division = f"{prod(old_sizes)} / {prod(explicit_sizes)}"
    if remainder:
        rule += f"The size for -1 is inferred, but {division} is not an integer."
        return derive_expression(code, None, [x], rule, rows)
    if explicit_sizes:
        rule += f"The size for -1 is inferred: {division} = {inferred_size}."
    else:
        rule += f"The size for -1 is inferred: all {inferred_size}."
    inferred_dim = new_shape.index(-1)
    shape = list(new_shape)
    shape[inferred_dim] = inferred_size
    return derive_expression(code, shape, [x], rule, rows, [inferred_dim], "was -1")


def derive_flatten_expression(
    x: TensorExpression, start_dim: int, end_dim: int
) -> TensorExpression:
    merged_sizes = x.shape[start_dim : end_dim + 1]
    rule = (
        f"`flatten` merges dimensions {start_dim} to {end_dim} into one, of size "
        f"{format_product(merged_sizes)}."
    )
    shape = (*x.shape[:start_dim], prod(merged_sizes), *x.shape[end_dim + 1 :])
    row = x.build_diagram_row(range(start_dim, end_dim + 1), "merged")
    return derive_expression(f"{x.code}.flatten({start_dim}, {end_dim})", shape, [x], rule, [row])


def derive_transpose_expression(x: TensorExpression, dim0: int, dim1: int) -> TensorExpression:
    shape = list(x.shape)
    shape[dim0], shape[dim1] = shape[dim1], shape[dim0]
    if x.rank > 2:
        code = f"{x.code}.transpose({dim0}, {dim1})"
        rule = "`transpose` swaps the two given dimensions. "
        rule += explain_dim_numbering(x, dim0)
    else:
        code = f"{x.code}.T"
        rule = "`.T` swaps the rows and the columns."
    return derive_expression(code, shape, [x], rule, [x.build_diagram_row([dim0, dim1], "swapped")])


def derive_unsqueeze_expression(x: TensorExpression, dim: int) -> TensorExpression:
    new_dim = dim % (x.rank + 1)
    dim_text = "the last dimension" if dim == -1 else f"dimension {dim} (counting from 0)"
    rule = f"`unsqueeze({dim})` adds a dimension of size 1, as {dim_text} of the result."
    shape = (*x.shape[:new_dim], 1, *x.shape[new_dim:])
    code = f"{x.code}.unsqueeze({dim})"
    return derive_expression(code, shape, [x], rule, [x.build_diagram_row()], [new_dim], "new")


def derive_squeeze_expression(x: TensorExpression, dim: int | None) -> TensorExpression:
    shape = []
    removed_dims = []
    for index, size in enumerate(x.shape):
        if size == 1 and dim in (index, None):
            removed_dims.append(index)
        else:
            shape.append(size)
    row = x.build_diagram_row(removed_dims, "removed")
    if dim is None:
        call = "squeeze()"
        rule = "With no argument, `squeeze` removes every dimension of size 1, even the batch."
    else:
        call = f"squeeze({dim})"
        rule = f"`{call}` removes dimension {dim} if its size is 1, and otherwise does nothing."
        if not removed_dims:
            row = x.build_diagram_row([dim], "not 1, so it stays")
    return derive_expression(f"{x.code}.{call}", shape, [x], rule, [row])


def derive_cat_or_stack_expression(
    function: str, a: TensorExpression, b: TensorExpression, dim: int
) -> TensorExpression:
    """Return `torch.function([a, b], dim)`, where `a` and `b` have the same rank."""
    code = f"torch.{function}([{a.code}, {b.code}], dim={dim})"
    dims_to_match = list(range(a.rank))
    if function == "cat":
        rule = (
            f"`cat` concatenates along dimension {dim}, so those sizes add up. All other sizes "
            "must be equal."
        )
        shape = (*a.shape[:dim], a.shape[dim] + b.shape[dim], *a.shape[dim + 1 :])
        note = f"{a.shape[dim]} + {b.shape[dim]}"
        dims_to_match.remove(dim)
    else:
        rule = (
            f"`stack` needs equal shapes. It makes a new dimension, here dimension {dim}, with one "
            "index for each tensor."
        )
        shape = (*a.shape[:dim], 2, *a.shape[dim:])
        note = "new: 2 tensors"
    for index in dims_to_match:
        if a.shape[index] != b.shape[index]:
            mismatch_row = b.build_diagram_row(
                [index], f"{a.shape[index]} against {b.shape[index]}"
            )
            return derive_expression(
                code, None, [a, b], rule, [a.build_diagram_row(), mismatch_row]
            )
    return derive_expression(
        code, shape, [a, b], rule, [a.build_diagram_row(), b.build_diagram_row()], [dim], note
    )


def derive_one_hot_expression(ids: TensorExpression, class_count: int) -> TensorExpression:
    rule = (
        f"`one_hot` turns each integer into a vector of {class_count} elements: one 1, the rest 0. "
        "That adds a last dimension."
    )
    code = f"F.one_hot({ids.code}, num_classes={class_count})"
    shape = (*ids.shape, class_count)
    return derive_expression(code, shape, [ids], rule, [ids.build_diagram_row()], [-1], "new")
