"""Finding work that is more similar than the class makes likely. It never changes a score.

Most right answers are short and similar. So in each task a pair scores by how rare it is for
either student to have a classmate that close, and the total is compared with chance.
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from autograder.curriculum.regions import SOLUTION
from autograder.curriculum.units import Task
from autograder.reports.student_report import StudentReport
from autograder.submission.fingerprints import compute_ast_fingerprints
from autograder.submission.statements import PARSE_ERRORS

# Two answers whose weighted Jaccard similarity is lower count as different.
MIN_SIMILARITY = 0.7
# The expected number of pairs listed by chance, if tasks were independent. It is this small
# because they are not: two people with one style are similar in many tasks.
EXPECTED_FALSE_POSITIVES = 1e-5
# Evidence is rounded to multiples of this many nats, so that its distribution can be convolved.
EVIDENCE_STEP = 0.25
# Two people often type the same code if it is shorter than this.
MIN_DISTINCTIVE_LENGTH = 300
MIN_DISTINCTIVE_LINES = 4


@dataclass
class SimilarPair:
    student: StudentReport
    # None stands for the reference.
    other: StudentReport | None
    # The tasks that they share, the most distinctive first.
    tasks: list[str]
    # The negative logarithm of the probability of so much similarity.
    surprisal: float = 0


@dataclass
class SimilarityReport:
    reference_copies: list[SimilarPair] = field(default_factory=list)
    identical_groups: list[list[StudentReport]] = field(default_factory=list)
    pairs: list[SimilarPair] = field(default_factory=list)


class TaskEvidence(NamedTuple):
    # For each student, the index of their answer among the distinct answers. 0 means no answer.
    answer_indices: np.ndarray
    # For each two distinct answers, in nats, how rare their similarity is.
    matrix: np.ndarray


def measure_task_evidence(answers: Sequence[Sequence[int]]) -> TaskEvidence:
    """`answers` are the AST fingerprints of each student's code for one task."""
    distinct: dict[tuple[int, ...], int] = {(): 0}
    indices = np.array([distinct.setdefault(tuple(answer), len(distinct)) for answer in answers])
    counts = np.bincount(indices, minlength=len(distinct))
    counts[0] = 0
    fingerprints = {fingerprint for answer in distinct for fingerprint in answer}
    columns = {fingerprint: column for column, fingerprint in enumerate(fingerprints)}
    incidence = np.zeros((len(distinct), len(columns)), np.float32)
    for answer, row in distinct.items():
        incidence[row, [columns[fingerprint] for fingerprint in answer]] = 1
    weighted = incidence * np.log(1 + counts.sum() / (counts @ incidence)).astype(np.float32)
    intersections, sizes = weighted @ incidence.T, weighted.sum(1)
    similarity = (intersections / np.maximum(sizes[:, None] + sizes - intersections, 1e-9)).round(3)
    # For each two answers, how many other students are at least as close to the first.
    neighbor_counts = np.ones_like(similarity)
    for row, values in enumerate(similarity):
        close = np.flatnonzero(values >= MIN_SIMILARITY)
        neighbor_counts[row, close] = (values[close] >= values[close, None]) @ counts[close] - 1
    neighbor_counts = np.maximum(np.maximum(neighbor_counts, neighbor_counts.T), 1)
    rarity = np.log(max(counts.sum() - 1, 1) / neighbor_counts)
    return TaskEvidence(indices, rarity * similarity * (similarity >= MIN_SIMILARITY))


def calculate_surprisals(evidence_by_task: Sequence[TaskEvidence]) -> np.ndarray:
    """Return each pair's surprisal over the tasks, assuming that the tasks are independent."""
    student_count = len(evidence_by_task[0].answer_indices)
    totals, distribution = np.zeros((student_count, student_count), np.int32), np.ones(1)
    for indices, matrix in evidence_by_task:
        steps = np.rint(matrix / EVIDENCE_STEP).astype(np.int32)
        totals += steps[indices][:, indices]
        counts = np.bincount(indices, minlength=len(steps))
        pair_counts = np.outer(counts, counts) - np.diag(counts)
        task_distribution = np.bincount(steps.ravel(), pair_counts.ravel()) / pair_counts.sum()
        distribution = np.convolve(distribution, task_distribution)
    tail_probabilities = distribution[::-1].cumsum()[::-1]
    return -np.log(np.maximum(tail_probabilities, 1e-300))[totals]


def find_improbable_pairs(
    students: Sequence[StudentReport], tasks: Sequence[Task]
) -> list[SimilarPair]:
    """Test the whole assignment and each unit. The reference takes part as one more student."""
    participants = [*students, None]
    evidence = {}
    for task in tasks:
        answers = [student.fingerprints.get(task.name, []) for student in students]
        evidence[task] = measure_task_evidence([*answers, compute_ast_fingerprints(task.source)])
    task_sets = {tuple(tasks)}
    for unit in {task.unit for task in tasks}:
        task_sets.add(tuple(task for task in tasks if task.unit == unit))
    surprisals = np.zeros((len(participants), len(participants)))
    for task_set in task_sets:
        surprisals = np.maximum(
            surprisals, calculate_surprisals([evidence[task] for task in task_set])
        )
    test_count = math.comb(len(participants), 2) * len(task_sets)
    threshold = math.log(test_count / EXPECTED_FALSE_POSITIVES)
    pairs = []
    for first, second in np.argwhere(np.triu(surprisals > threshold, 1)).tolist():
        weights = {
            task.name: matrix[indices[first], indices[second]]
            for task, (indices, matrix) in evidence.items()
        }
        shared = sorted(filter(weights.__getitem__, weights), key=lambda name: -weights[name])
        pairs.append(
            SimilarPair(students[first], participants[second], shared, surprisals[first, second])
        )
    return sorted(pairs, key=lambda pair: -pair.surprisal)


def list_distinctive_lines(task: Task) -> list[str]:
    """Return the reference's lines if nobody else would choose all the same names."""
    answer = "".join(match[2] for match in SOLUTION.finditer(task.source))
    lines = list(filter(None, map(strip_comments_and_space, answer.splitlines())))
    with suppress(*PARSE_ERRORS):
        names = (node for node in ast.walk(ast.parse(task.source)) if isinstance(node, ast.Name))
        local_names = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        if len(local_names) >= 2 and len(lines) >= MIN_DISTINCTIVE_LINES:
            return lines
    return []


def strip_comments_and_space(code: str) -> str:
    return re.sub(r"#.*|\s", "", code)


def find_copied_tasks(
    student: StudentReport, reference_lines: Mapping[str, list[str]]
) -> list[str]:
    """Return the tasks whose code is the reference's, if there is enough of it to mean a copy."""
    tasks, has_markers = [], False
    for task, lines in reference_lines.items():
        code = student.code.get(task, "")
        stripped_code = strip_comments_and_space(code) if lines else ""
        if "BEGIN SOLUTION" in code or (lines and all(line in stripped_code for line in lines)):
            tasks.append(task)
            has_markers = has_markers or "BEGIN SOLUTION" in code
    # One function can come out the same by chance.
    return tasks if has_markers or len(tasks) > 1 else []


def find_identical_groups(
    students: Sequence[StudentReport], tasks: Sequence[Task]
) -> list[list[StudentReport]]:
    """Group students by their code, whatever their written answers are."""
    groups: dict[object, list[StudentReport]] = {}
    for student in students:
        code = tuple(student.code.get(task.name, "") for task in tasks)
        is_distinctive = sum(map(len, code)) >= MIN_DISTINCTIVE_LENGTH
        key = code if is_distinctive else student.submission_id or student.id
        groups.setdefault(key, []).append(student)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)


def analyze_similarity(reports: Sequence[StudentReport], tasks: Sequence[Task]) -> SimilarityReport:
    students = [report for report in reports if any(report.fingerprints.values())]
    if not students or not tasks:
        return SimilarityReport()
    groups = find_identical_groups(students, tasks)
    # One student represents each group, since its size would make its code look common.
    duplicate_ids = {student.id for group in groups for student in group[1:]}
    pairs = find_improbable_pairs(
        [each for each in students if each.id not in duplicate_ids], tasks
    )
    copies = {pair.student.id: pair for pair in pairs if pair.other is None}
    reference_lines = {task.name: list_distinctive_lines(task) for task in tasks}
    for student in students:
        if copied_tasks := find_copied_tasks(student, reference_lines):
            copies[student.id] = SimilarPair(student, None, copied_tasks)
    student_pairs = [
        pair
        for pair in pairs
        if pair.other and not {pair.student.id, pair.other.id} <= copies.keys()
    ]
    return SimilarityReport(list(copies.values()), groups, student_pairs)
