"""Joining the two directions. `joined(got)` should be the two `halves`, side by side."""

import torch

from autograder.authoring import close, mistake


@mistake
def halves_swapped(joined, halves, got):
    """The backward half comes first. The forward direction takes the first H features, so check the
    order in which you concatenate the two."""
    return close(joined(got), torch.cat(halves[::-1], -1))


@mistake
def halves_not_side_by_side(joined, halves, got):
    """Both directions are right, but they were not concatenated along the feature dimension. They
    were summed, stacked, or concatenated along another dimension. The last dimension should double,
    and the others stay as they are."""
    total, dims = sum(halves), halves[0].dim()
    wrongs = [total, total / 2, *(torch.cat(halves, dim) for dim in range(dims - 1))]
    wrongs += [torch.stack(halves, dim) for dim in range(dims + 1)]
    return any(close(joined(got), wrong) for wrong in wrongs)


JOINING = [halves_swapped, halves_not_side_by_side]
