"""What the checks of several tasks of this unit share."""

import torch

from autograder.authoring import mistake


@mistake
def five_parameters_assumed(error):
    """The code unpacks the list into the MLP's five tensors, but this task takes a list of any
    length. Process all its tensors in the same way."""
    return "unpack (expected 5" in error.message


def leaves(*values):
    return [torch.tensor(value, requires_grad=True) for value in values]


def model_shapes(V, b, d, h):
    return [(V, d), (b * d, h), (h,), (h, V), (V,)]
