"""Mutation testing: mutmut mutates each reference answer, and the task's checks must fail.

    python -m tests.mutation [UNIT or TASK ...]

mutmut's runner calls a function in the test's process. The checks reach code only through the
loader, so each mutant is evaluated as a student's file instead. Equivalent mutants, which are
still correct, are listed beside the unit's sample answers, in NAME.toml.
"""

import argparse
import sys
import tomllib
from collections import Counter
from contextlib import closing
from enum import StrEnum

from mutmut.mutation.file_mutation import create_mutations

from autograder.common.limits import Limits
from autograder.common.paths import ANSWERS
from autograder.course.samples import Sample
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.regions import render_stub
from autograder.curriculum.selection import select_tasks
from autograder.execution.executors import SubprocessExecutor
from autograder.execution.launchers import create_local_launcher
from autograder.judge.evaluator import run_with_evaluator


class Outcome(StrEnum):
    KILLED = "killed"
    EQUIVALENT = "equivalent"
    SURVIVED = "SURVIVED"
    INTERNAL_ERROR = "FAULT"
    STALE = "STALE"


FAILING_OUTCOMES = {Outcome.SURVIVED, Outcome.INTERNAL_ERROR, Outcome.STALE}


def generate_mutants(task):
    """Yield (changed lines, source) for each mutant of the task's reference answer."""
    module, mutations, *_ = create_mutations("task.py", task.source)
    original = task.source.splitlines()
    for mutation in mutations:
        source = module.deep_replace(mutation.original_node, mutation.mutated_node).code
        if render_stub(source) == render_stub(task.source):
            changed = [line.strip() for line in source.splitlines() if line not in original]
            yield " ".join(changed), source


def load_equivalent_mutants():
    """Return the changed lines of the equivalent mutants, by task name."""
    changes_by_task = {}
    for path in ANSWERS.glob("*.toml"):
        changes_by_task |= tomllib.loads(path.read_text())
    return changes_by_task


def classify_mutant(result, is_equivalent):
    if result.is_internal_error:
        return Outcome.INTERNAL_ERROR
    if not result.passed:
        return Outcome.KILLED
    return Outcome.EQUIVALENT if is_equivalent else Outcome.SURVIVED


def evaluate_mutants(evaluator, executor, tasks):
    """Print each mutant with a failing outcome, and return the number of each outcome."""
    units = {unit.name: unit for unit in load_builtin_units()}
    equivalent_mutants = load_equivalent_mutants()
    counts = Counter()
    for task in tasks:
        unit = units[task.unit]
        equivalent_changes = equivalent_mutants.get(task.name, {})
        surviving_changes = set()
        for change, source in dict(generate_mutants(task)).items():
            work = Sample(unit, task.name, change, source, right=False).parse_work()
            [evaluation] = evaluator.evaluate(work, [task], executor)
            result = evaluation.result
            outcome = classify_mutant(result, change in equivalent_changes)
            counts[outcome] += 1
            if result.passed:
                surviving_changes.add(change)
            if outcome in FAILING_OUTCOMES:
                print(f"{outcome} {task.name}: {change}")
        for change in equivalent_changes.keys() - surviving_changes:
            counts[Outcome.STALE] += 1
            print(f"STALE {task.name}: {change} is recorded as equivalent, and did not survive")
    return counts


def main():
    parser = argparse.ArgumentParser(description="Run the checks on mutants of the reference.")
    parser.add_argument("names", nargs="*")
    tasks = select_tasks(load_builtin_units(), parser.parse_args().names)
    with closing(create_local_launcher()) as launcher:
        executor = SubprocessExecutor(launcher, Limits(cpu_seconds=1))
        counts = run_with_evaluator(
            load_builtin_units(), lambda evaluator: evaluate_mutants(evaluator, executor, tasks)
        )
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    print(f"{counts.total()} mutants: {summary}")
    sys.exit(not FAILING_OUTCOMES.isdisjoint(counts))


if __name__ == "__main__":
    main()
