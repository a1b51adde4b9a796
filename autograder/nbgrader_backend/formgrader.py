"""Putting the kit's scores and states into the lists that the formgrader displays.

Each list item is a dict from `NbGraderAPI`. Its numbers are replaced in place. Where there is no
number, the item gets labels by CSS selector, which formgrader.js writes into the table's cells.
"""

import statistics
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from autograder.course.summaries import AssignmentSummary, SummaryRow
from autograder.scoring.calculation import ScoreState

LABELS_KEY = "makemore_labels"
SCORE_CELLS = ".score, .code-score, .written-score, .task-score"
AVERAGE_CELLS = ".score, .avg-score, .avg-code-score, .avg-written-score, .avg-task-score"
NO_AVERAGE = "no scores"

type Item = dict[str, Any]


class ScoreOverlay:
    """`summaries` has the assignments that the kit has graded. Any other is left as it is."""

    def __init__(self, summaries: Mapping[str, AssignmentSummary]) -> None:
        self._summaries = summaries
        self._rows = {name: summary.get_rows_by_student() for name, summary in summaries.items()}

    def update_submission(self, item: Item) -> None:
        """Update one student's result in one assignment."""
        if item["name"] not in self._rows:
            return
        row = self._rows[item["name"]].get(item["student"])
        _set_scores(item, row, row.unit_points.values() if row else [])
        if row and row.state in (ScoreState.HELD, ScoreState.EXCUSED) and item["autograded"]:
            item[LABELS_KEY][".status"] = row.state.value
        if row and row.score is not None:
            item["score"] = row.score
            if row.penalty:
                time = item.get("display_timestamp") or "Unknown time"
                item["display_timestamp"] = f"{time} (late: {row.penalty:g} taken off)"

    def update_notebook_submission(self, item: Item, assignment_name: str) -> None:
        """Update one student's result in one unit."""
        if assignment_name in self._rows:
            row = self._rows[assignment_name].get(item["student"])
            _set_scores(item, row, [row.unit_points.get(item["name"], (0, 0))] if row else [])

    def update_assignment(self, item: Item) -> None:
        self._set_averages(item, item["name"], lambda row: row.unit_points.values())

    def update_notebook(self, item: Item, assignment_name: str) -> None:
        self._set_averages(
            item, assignment_name, lambda row: [row.unit_points.get(item["name"], (0, 0))]
        )

    def update_student(self, item: Item, database_scores: Mapping[tuple[str, str], float]) -> None:
        """Update one student's total. `database_scores` are by assignment name and student id."""
        states = set()
        for name, summary in self._summaries.items():
            item["score"] -= database_scores.get((name, item["id"]), 0)
            if row := self._rows[name].get(item["id"]):
                states.add(row.state)
                item["score"] += row.score or 0
                if row.state is ScoreState.EXCUSED:
                    item["max_score"] -= summary.max_points
        item["score"] = round(item["score"], 6)
        if ScoreState.HELD in states:
            item[LABELS_KEY] = {SCORE_CELLS: ScoreState.HELD.value}
        elif states and ScoreState.GRADED not in states and not item["score"]:
            item[LABELS_KEY] = {SCORE_CELLS: min(states).value}

    def _set_averages(
        self,
        item: Item,
        assignment_name: str,
        get_points: Callable[[SummaryRow], Iterable[tuple[float, float]]],
    ) -> None:
        if assignment_name not in self._rows:
            return
        rows = self._rows[assignment_name].values()
        totals = [_sum_points(get_points(row)) for row in rows if row.score is not None]
        if not totals:
            item[LABELS_KEY] = {AVERAGE_CELLS: NO_AVERAGE}
        for key in ("score", "code_score", "written_score"):
            item[f"average_{key}"] = statistics.fmean(each[key] for each in totals) if totals else 0


def _set_scores(item: Item, row: SummaryRow | None, points: Iterable[tuple[float, float]]) -> None:
    if row and row.score is not None:
        item.update(_sum_points(points))
        return
    item.update(dict.fromkeys(["score", "code_score", "written_score"]))
    item[LABELS_KEY] = {SCORE_CELLS: (row.state if row else ScoreState.NO_SUBMISSION).value}


def _sum_points(points: Iterable[tuple[float, float]]) -> dict[str, float]:
    pairs = list(points)
    code, written = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    totals = {"score": code + written, "code_score": code, "written_score": written}
    return {key: round(value, 6) for key, value in totals.items()}
