"""Gradescope's results.json."""

import json
from typing import Any

from autograder.results import ResultRecord, TaskResult, join_paragraphs
from autograder.results.text import format_result

HELD_NOTICE = "No score yet. See the tasks marked (held), and submit again or ask your instructor."


def build_test_entry(number: int, result: TaskResult, is_scored: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "number": str(number),
        "name": f"{result.unit}: {result.task}",
        "status": "passed" if result.passed else "failed",
        "output": join_paragraphs(result.credit, result.message and format_result(result)),
    }
    if result.held:
        entry["name"] += " (held)"
    if is_scored:
        entry |= {"score": result.points, "max_score": result.max_points}
    return entry


def format_results_json(record: ResultRecord, elapsed_seconds: float) -> str:
    """While a task is held, the results have no numbers, since any total would be a guess."""
    is_scored = not any(result.held and result.max_points for result in record.tasks)
    # Gradescope treats output as HTML unless it is told otherwise.
    document: dict[str, Any] = dict.fromkeys(
        ["output_format", "test_output_format", "test_name_format"], "text"
    )
    if is_scored:
        document["score"] = record.points
    document["execution_time"] = round(elapsed_seconds)
    document["output"] = "\n".join(
        [record.progress_summary if is_scored else HELD_NOTICE, *record.notes]
    )
    document["tests"] = [
        build_test_entry(number, result, is_scored) for number, result in enumerate(record.tasks, 1)
    ]
    return json.dumps(document)
