"""Mistakes in any model: sizes, embeddings, concatenation, biases, initialization and grad mode."""

import re

from torch import Tensor

from autograder.assertions.symptoms import SymptomTable
from autograder.authoring import ExceptionReport, Mistake, close, mistake

__all__ = [
    "BIAS_AFTER_TANH",
    "BIAS_MISSING",
    "CLASSES_FROM_DATA",
    "COLUMNS_SET",
    "ELEMENTWISE_PRODUCT",
    "FEATURES_INTERLEAVED",
    "JOINED_DOWN_THE_BATCH",
    "MARKER_ROW_FROZEN",
    "OTHER_ACTIVATION",
    "PARAMS_ORDER",
    "POSITIONS_REVERSED",
    "SEQUENCES_SCRAMBLED",
    "SIZE_FIXED",
    "SQUEEZED",
    "TANH_BEFORE_PRODUCT",
    "TANH_MISSING",
    "TRACKING_NOT_RESTORED",
    "TRACKING_ON",
    "UNIFORM_DRAW",
    "classes_fixed",
    "index_is_not_the_ids",
    "mixed_in_integers",
    "one_hot_integer",
    "squeezed",
]

CLASSES_FROM_DATA = Mistake(
    "classes-from-data",
    "The number of classes was inferred from the ids. A batch may lack some ids, even the highest, "
    "but its vectors must have the same length as any other batch's. Take the number from the "
    "other argument.",
)
COLUMNS_SET = Mistake(
    "whole-columns-set",
    "Every row was changed at every id of the batch, not just at its own. Indexing with a colon "
    "and the ids selects whole columns. Each id has to be paired with the index of its row.",
)
SQUEEZED = Mistake(
    "size-one-dimension-lost",
    "The values are correct, but a dimension of size 1 is missing. `squeeze` with no argument "
    "drops every such dimension, even a batch dimension of size 1. Specify the dimension.",
)
SIZE_FIXED = Mistake(
    "size-hard-coded",
    "A size is hard-coded, such as the lecture's width of 6 or 30, and it is wrong for this call. "
    "A fixed size either fails or, worse, fits by accident and mixes up the examples. Read every "
    "size from the arguments' shapes.",
)
MARKER_ROW_FROZEN = Mistake(
    "marker-row-frozen",
    "The values are correct, but no gradient reaches row 0 of the embedding table. Id 0 is the "
    "marker, a token whose embedding is learned like any other. Do not treat it as padding.",
)
FEATURES_INTERLEAVED = Mistake(
    "features-interleaved",
    "The features are interleaved: each row has the first element of every vector, then the second "
    "of every vector, and so on. Each position's vector should stay together. Look for a "
    "transpose, or a split along the wrong dimension.",
)
JOINED_DOWN_THE_BATCH = Mistake(
    "joined-down-the-batch",
    "The values are grouped by position first: every example's first vector, then every example's "
    "second. A row should hold one example's vectors, concatenated. Check the dimension along "
    "which you concatenate.",
)
POSITIONS_REVERSED = Mistake(
    "positions-reversed",
    "Each row has its vectors in reverse order, the last position first. Check on which side you "
    "concatenate each new vector.",
)
TANH_MISSING = Mistake(
    "tanh-missing",
    "The result is that of the affine map alone, with no tanh. Without a nonlinearity, two "
    "consecutive layers are equivalent to one. Check that you apply it, and that you keep what it "
    "returns.",
)
OTHER_ACTIVATION = Mistake(
    "other-activation",
    "The activation function is not tanh but another, such as a sigmoid, a ReLU or the tangent. "
    "This layer uses the hyperbolic tangent, whose output lies between -1 and 1.",
)
BIAS_MISSING = Mistake(
    "bias-missing",
    "The bias was left out. It shifts each unit's weighted sum independently of the input, and an "
    "unused bias gets no gradient. Check that you use every argument.",
)
BIAS_AFTER_TANH = Mistake(
    "bias-after-tanh",
    "The bias was added after the tanh, so the result can leave the range from -1 to 1. It is part "
    "of the pre-activation, the input of tanh. Check your parentheses.",
)
TANH_BEFORE_PRODUCT = Mistake(
    "tanh-before-product",
    "The tanh was applied to the input, and not to the weighted sums. The activation comes last, "
    "after the whole affine map. Check your parentheses.",
)
ELEMENTWISE_PRODUCT = Mistake(
    "elementwise-product",
    "The input and the weights were multiplied elementwise, as `*` does. Each unit needs a "
    "weighted sum of the whole row, and that is a matrix product.",
)
SEQUENCES_SCRAMBLED = Mistake(
    "reshape-for-transpose",
    "The values are correct, but time steps and sequences are mixed up. A view or a reshape keeps "
    "the order of the elements, so it cannot swap the time and batch dimensions as a transpose "
    "does. Check whether you need to swap them at all.",
)
PARAMS_ORDER = Mistake(
    "params-order",
    "The five tensors have the correct shapes but are in the wrong order. The caller unpacks the "
    "list by position. Compare your list with the one in the docstring.",
)
TRACKING_ON = Mistake(
    "tracking-left-on",
    "The model ran with gradient tracking on, so it built a computation graph that is never used. "
    "Tracking has to be off during every call of the model; detaching the result afterwards is too "
    "late.",
)
TRACKING_NOT_RESTORED = Mistake(
    "tracking-not-restored",
    "Gradient tracking was not restored to the caller's setting. The setting is global, so leaving "
    "it off breaks the next training step, and forcing it on overrides a caller who turned it off. "
    "A context manager restores the previous setting.",
)
UNIFORM_DRAW = Mistake(
    "uniform-for-normal",
    "The values follow a uniform distribution, but a normal distribution with mean 0 is expected. "
    "Torch's functions for the two have names that differ by one letter. Check which you call.",
)


def squeezed(expected: Tensor) -> SymptomTable:
    """Return the symptom of a result that is `expected` without a dimension of size 1.

    List it before other symptoms, many of which match by chance when a size is 1.
    """

    def is_squeezed(got: Tensor) -> bool:
        return got.dim() < expected.dim() and close(got.squeeze(), expected.squeeze())

    return {SQUEEZED: is_squeezed}


# The next three mistakes are for a task's `errors`.
@mistake
def classes_fixed(error: ExceptionReport) -> bool:
    """The code assumes the lecture's vocabulary size of 27, but this call has a different one. Take
    it from the arguments."""
    # This is valid only for checks in which no size is 27.
    return bool(re.search(r"(?<![\da-f])27(?![\da-f])", error.message))


@mistake
def index_is_not_the_ids(error: ExceptionReport) -> bool:
    """Something other than the ids was used as the index, such as their one-hot rows or the table
    itself. The ids are already row indices, and need no conversion. Check which tensor is indexed,
    and which is the index."""
    # This is valid only for tasks that receive their ids as int64.
    return "tensors used as indices must be" in error.message


@mistake
def one_hot_integer(error: ExceptionReport) -> bool:
    """The one-hot rows hold integers or booleans. A matrix product cannot mix those with
    floating-point weights. Comparisons and `F.one_hot` never give floats, nor does a tensor with
    the dtype of the ids, so convert the rows."""
    return "m1 and m2" in error.message and mixed_in_integers(error)


def mixed_in_integers(error: ExceptionReport) -> bool:
    """Return whether `error` is a dtype mismatch with an integer or boolean tensor."""
    if not re.search("same dtype|expected scalar type", error.message):
        return False
    return bool(re.search("long|int|bool", error.message, re.IGNORECASE))
