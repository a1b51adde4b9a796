"""Grading one student's submissions, inside a grader process."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from autograder.common.limits import MB
from autograder.common.storage import compute_hash
from autograder.curriculum.units import Unit
from autograder.execution.executors import Executor
from autograder.grading.jobs import GraderSetup, GradingJob, StudentGrade, UnitGrade
from autograder.grading.listings import add_code_listings
from autograder.judge.evaluator import Evaluator
from autograder.judge.model import EvaluationOptions, StudentWork, TaskEvaluation
from autograder.judge.task_results import build_written_question_result
from autograder.results import TaskResult, build_internal_error_result
from autograder.submission.attempts import UnitAttempts, hash_attempts
from autograder.submission.files import MAX_LISTED_FILES
from autograder.submission.merging import MergedSubmissions
from autograder.submission.parsing import SOLUTION_MARKER
from autograder.worker.timeouts import TimeLimit, enforce_timeout

# Parsing ten units takes a fraction of a second. This keeps one odd file from stalling a class.
PARSE_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class StudentGrader:
    evaluator: Evaluator
    executor: Executor
    units: Sequence[Unit]
    setup: GraderSetup
    allow_references: bool

    def grade_student(self, job: GradingJob) -> StudentGrade:
        """Grade each unit whose key differs from that of the job's previous grade."""
        graded_units = [unit for unit in self.units if unit.name in self.setup.unit_keys]
        try:
            with enforce_timeout(PARSE_TIMEOUT_SECONDS):
                submissions = MergedSubmissions(job.submissions, self.units, graded_units)
                attempts = {unit: submissions.merge_attempts(unit) for unit in graded_units}
        except TimeLimit:
            reason = "The files took too long to read."
            return StudentGrade.from_internal_error(job.key, graded_units, reason)

        def find_attempts(unit: Unit) -> UnitAttempts:
            return attempts.get(unit) or submissions.merge_attempts(unit)

        work = StudentWork(self.units, find_attempts)
        grades = {}
        changed_units = []
        for unit in graded_units:
            key = self._compute_unit_key(work, unit)
            previous_grade = job.previous_grades.get(unit.name)
            if previous_grade and previous_grade.key == key:
                grades[unit.name] = previous_grade
            else:
                grades[unit.name] = UnitGrade(key, [])
                changed_units.append(unit)
        evaluations = self._evaluate_units(work, changed_units)
        for unit in changed_units:
            key = grades[unit.name].key
            grades[unit.name] = build_unit_grade(key, unit, attempts[unit], evaluations)
        unused_files = submissions.list_unused_files()[:MAX_LISTED_FILES]
        return StudentGrade(job.key, grades, submissions.list_notes(), unused_files)

    def _compute_unit_key(self, work: StudentWork, unit: Unit) -> str:
        attempts = work.find_attempts(unit)
        dependency_keys = set()
        for attempt in attempts.values():
            for candidate in attempt.candidates:
                for task in filter(None, map(work.find_task, candidate.imports)):
                    dependency_keys.add(self.setup.dependency_keys.get(task.unit, ""))
        return compute_hash(
            self.setup.unit_keys[unit.name],
            sorted(dependency_keys),
            self.allow_references,
            hash_attempts(attempts),
        )

    def _evaluate_units(
        self, work: StudentWork, units: Sequence[Unit]
    ) -> dict[str, TaskEvaluation]:
        tasks = [task for unit in units for task in unit.tasks]
        options = EvaluationOptions(
            hidden_seed=int(self.setup.hidden_seed, 16), allow_references=self.allow_references
        )
        evaluations = self.evaluator.evaluate(work, tasks, self.executor, options)
        return {evaluation.result.task: evaluation for evaluation in evaluations}


def hold_if_solution_markers_present(evaluation: TaskEvaluation) -> TaskResult:
    """Return the result, held if it passes with code that still has the kit's solution markers."""
    result = evaluation.result
    program = evaluation.candidate.program if evaluation.candidate else None
    if not result.passed or program is None:
        return result
    if not any(SOLUTION_MARKER.search(item.source) for item in program.list_all_statements()):
        return result
    return structs.replace(result, held="The code has the kit's solution markers.").add_paragraphs(
        "This code has the markers of the kit's own solution, so your instructor decides whether "
        "it counts."
    )


def build_unit_grade(
    key: str, unit: Unit, attempts: UnitAttempts, evaluations: dict[str, TaskEvaluation]
) -> UnitGrade:
    # The scratch directory is inside the grader's working directory.
    is_disk_full = shutil.disk_usage(Path.cwd()).free < MB
    grade = UnitGrade(key, [])
    candidates = {}
    for task in unit.tasks:
        evaluation = evaluations[task.name]
        result = hold_if_solution_markers_present(evaluation)
        if is_disk_full and result.status == "failed":
            result = build_internal_error_result(task, "the disk was full")
        if result.is_internal_error:
            grade.key = ""
        grade.tasks.append(result)
        if evaluation.candidate:
            candidates[task.name] = evaluation.candidate
    add_code_listings(grade, candidates)
    for question in unit.questions:
        attempt = attempts[question.name]
        answer_hash = compute_hash(attempt.written_answer.split())[:8]
        grade.tasks.append(build_written_question_result(question, attempt))
        grade.code[question.name] = attempt.written_answer
        grade.code_hashes[question.name] = answer_hash
        grade.definition_hashes[question.name] = [answer_hash]
    for name, attempt in attempts.items():
        if attempt.unread_files:
            grade.tasks_with_unread_files.append(name)
    return grade
