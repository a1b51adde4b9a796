"""The corpus of right and wrong answers in tests/answers/, all written by a model.

    python -m tests.corpus [UNIT or TASK ...] [--seeds N] [--right-only] [--show] [--in-unit]

Its files have the form of any unit's sample answers.
"""

import argparse
import sys
import time
from functools import cache
from pathlib import Path

from autograder.common.paths import ANSWERS
from autograder.course.samples import DEFINED, SHORT_LIMITS, list_reference_samples, read_samples
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.selection import select_tasks
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import run_with_evaluator
from autograder.judge.retry import list_dependency_names
from autograder.results.text import format_result


def read_corpus(unit, directory=ANSWERS):
    return read_samples(unit, directory)


@cache
def group_corpus_by_task(unit):
    """Return the sources of the answers that define no other task, by task and rightness."""
    task_names = {task.name for task in unit.tasks}
    sources = {}
    for answer in read_corpus(unit):
        if len(task_names & set(DEFINED.findall(answer.source))) == 1:
            sources.setdefault((answer.task, answer.right), []).append(answer.source)
    return sources


def list_lost_tasks(evaluator, answer):
    """List the tasks that do not pass when `answer` is among the references of its unit."""
    work = answer.parse_work()
    attempts = work.find_attempts(answer.unit)
    # The other tasks have the same programs as in the reference.
    affected_tasks = [
        task
        for task in answer.unit.tasks
        if answer.task in (task.name, *list_dependency_names(attempts[task.name]))
    ]
    evaluations = evaluator.evaluate(work, affected_tasks, InProcessExecutor(limits=SHORT_LIMITS))
    return [item.result.task for item in evaluations if not item.result.passed]


def report_costs(evaluator, answers, _options):
    wrong = [answer for answer in answers if not answer.right]
    costs = {answer.name: list_lost_tasks(evaluator, answer) for answer in wrong}
    misses = [answer.name for answer in wrong if costs[answer.name] != [answer.task]]
    for name in misses:
        print(f"MISS {name} costs {costs[name]}")
    print(f"{len(wrong) - len(misses)} of {len(wrong)} wrong answers cost exactly their own task")
    return len(misses)


def report_results(evaluator, answers, options):
    misses = 0
    for answer in answers:
        work, started = answer.parse_work(), time.process_time()
        for seed in range(options.seeds):
            result = answer.evaluate(evaluator, work, seed)
            if not (is_match := answer.matches_result(result)):
                break
        misses += not is_match
        if not answer.source and options.show:
            print(f"{answer.name}: {(time.process_time() - started) / (seed + 1) * 1000:.0f} ms")
        elif not is_match or (options.show and not answer.right):
            print(f"{'ok' if is_match else 'MISS'} {answer.name}, seed {seed}: {result.mistake}")
            print(f"{format_result(result)}\n")
    right = sum(answer.right for answer in answers)
    named = sum(bool(answer.mistake) for answer in answers)
    counts = f"{right} right and {len(answers) - right} wrong, {named} of them with a named mistake"
    print(f"{counts}; {options.seeds} seeds: {misses} missed")
    return misses


def main():
    parser = argparse.ArgumentParser(description="Evaluate the references and the corpus.")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--right-only", action="store_true")
    parser.add_argument("--show", action="store_true", help="print every message, and timings")
    parser.add_argument(
        "--answers", type=Path, default=ANSWERS, help="another directory of answers"
    )
    parser.add_argument("--in-unit", action="store_true", help="count what each wrong one costs")
    options = parser.parse_args()
    report = report_costs if options.in_unit else report_results
    tasks = select_tasks(load_builtin_units(), options.names)
    units = [unit for unit in load_builtin_units() if set(unit.tasks) & set(tasks)]
    answers = [
        answer
        for unit in units
        for answer in list_reference_samples(unit) + read_corpus(unit, options.answers)
        if unit.get_task(answer.task) in tasks and (answer.right or not options.right_only)
    ]
    sys.exit(bool(run_with_evaluator(units, lambda evaluator: report(evaluator, answers, options))))


if __name__ == "__main__":
    main()
