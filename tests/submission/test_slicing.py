"""Slicing a long chain of cells."""

import time

import pytest

from tests.judging import parse_files
from tests.support import get_unit

CHAINS = {
    "unused": ("x{next} = x{index}.clone()", "1"),
    "calls the task": ("x{next} = smooth(x{index})", "1"),
    "read by the task": ("x{next} = torch.relu(x{index})", "x{count}"),
}


def find_chain_candidates(chain, cell_count):
    cell, result = chain
    lines = ["import torch", "x0 = torch.ones(2)", "def smooth(counts, k=1):"]
    lines.append(f"    return {result.format(count=cell_count)}")
    lines += [cell.format(index=index, next=index + 1) for index in range(cell_count)]
    return (
        parse_files({"ex02.py": "\n".join(lines)}).find_attempts(get_unit(2))["smooth"].candidates
    )


def measure_cpu_seconds(chain, cell_count):
    start = time.process_time()
    find_chain_candidates(chain, cell_count)
    return time.process_time() - start


@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_chain_takes_linear_time(chain):
    # The ratio is 8 for linear time, and 64 for quadratic time.
    assert measure_cpu_seconds(chain, 4800) < 24 * measure_cpu_seconds(chain, 600)


@pytest.mark.quick
@pytest.mark.parametrize("chain", CHAINS.values(), ids=CHAINS)
def test_skipped_queries_keep_the_slice(chain, monkeypatch):
    expected = find_chain_candidates(chain, 20)
    monkeypatch.setattr("autograder.submission.slicing.MAX_EXHAUSTIVE_STATEMENTS", 0)
    assert find_chain_candidates(chain, 20) == expected
