"""The private APIs that the engine uses. Each test fails if its API changes."""

import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from autograder.worker.global_random import get_numpy_random_state
from autograder.worker.runtime_patches import apply_runtime_patches
from autograder.worker.value_summaries import snapshot_variables
from tests.support import run_command

COMPILER_BYPASS_SCRIPT = """
import sys, torch
from autograder.worker.runtime_patches import apply_runtime_patches

def list_results():
    results = [torch.func.grad(lambda x: x.pow(3).sum())(torch.ones(2)).tolist()]
    for kind in (torch.optim.SGD, torch.optim.AdamW, torch.optim.RMSprop, torch.optim.LBFGS):
        weight = torch.tensor([1.0, -2.0], requires_grad=True)
        optimizer = kind([weight], lr=0.1)
        def closure():
            optimizer.zero_grad()
            (loss := weight.pow(4).sum()).backward()
            return loss
        optimizer.step(closure), optimizer.step(closure), optimizer.state_dict()
        results.append(weight.tolist())
    return results

with apply_runtime_patches():
    patched_results = list_results()
assert "torch._dynamo" not in sys.modules
assert patched_results == list_results() and "torch._dynamo" in sys.modules
"""


def test_compiler_bypass_keeps_results_and_skips_import():
    run_command(sys.executable, "-c", COMPILER_BYPASS_SCRIPT)


def test_compiler_can_be_imported_under_patches():
    script = (
        "from autograder.worker.runtime_patches import apply_runtime_patches\n"
        "with apply_runtime_patches():\n    import torch._dynamo, torch._inductor.config"
    )
    run_command(sys.executable, "-c", script)


@pytest.mark.quick
def test_data_loader_runs_without_workers():
    with apply_runtime_patches():
        batches = list(DataLoader(range(5), batch_size=2, num_workers=2))
    assert [batch.tolist() for batch in batches] == [[0, 1], [2, 3], [4]]


@pytest.mark.quick
def test_tensor_version_shows_in_place_change():
    table = torch.zeros(2)
    before = snapshot_variables(["table"], sys._getframe())
    table += 1
    assert snapshot_variables(["table"], sys._getframe()) != before


@pytest.mark.quick
def test_numpy_state_changes_with_each_draw():
    states = set()
    for _ in range(700):
        np.random.random()
        states.add(get_numpy_random_state())
    assert len(states) == 700
