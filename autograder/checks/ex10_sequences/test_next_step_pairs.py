import torch

from autograder.authoring import close, examples, layers, mistake, task

from .shared import targets_not_shifted

pytestmark = task("next_step_pairs")


@mistake(layers.SQUEEZED)
def squeezed(got, expected):
    return got[0].dim() < 2 and close([t.squeeze() for t in got], [t.squeeze() for t in expected])


@mistake
def shifted_along_batch(waves, got):
    """A row was dropped instead of a column. Each row is a separate wave, and time is dimension 1.
    A single index or slice applies to dimension 0."""
    return got[0].shape == got[1].shape == (len(waves) - 1, waves.shape[1])


@mistake
def last_value_has_no_target(waves, got):
    """The results are as long as the waves, so one pair in each row is invalid. The last value has
    no successor, and the first has no predecessor: T values give T - 1 pairs."""
    return got[0].shape == got[1].shape == waves.shape


def verify(student, *case):
    waves, inputs, targets = map(torch.as_tensor, case)
    swapped = {examples.INPUTS_AND_TARGETS_SWAPPED: (targets, inputs)}
    shifting = [targets_not_shifted, shifted_along_batch, last_value_has_no_target]
    student(waves).expect((inputs, targets), squeezed, swapped, shifting)


def test_each_target_is_one_step_after_its_input(student):
    waves = [[1.0, 2, 4, 8], [9, 7, 5, 3]]
    verify(student, waves, [[1.0, 2, 4], [9, 7, 5]], [[2.0, 4, 8], [7, 5, 3]])


def test_one_wave_of_two_values_gives_one_pair(student):
    verify(student, [[3.0, 5.0]], [[3.0]], [[5.0]])


def test_any_waves_work(student, draw):
    for B, T in [draw.sizes(2, 3), draw.sizes(2, 101, 130)]:
        # Sine waves are known at any time: all T of them, the inputs' and the targets'.
        height, speed, phase = draw.uniform(0.5, 3, 3, B, 1)
        times = torch.arange(T), torch.arange(T - 1), torch.arange(T - 1) + 1
        verify(student, *(height * (speed * t + phase).sin() for t in times))
