"""Running the checks on submissions, and caching the results. Each student has one cache file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from autograder.common.storage import write_atomically
from autograder.course.directory import Course
from autograder.course.secret import derive_hidden_seed
from autograder.course.settings import Assignment
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading.cache_keys import build_grader_setup, hash_job_inputs
from autograder.grading.jobs import GradingJob, StudentGrade
from autograder.grading.pool import GraderCrashError, GraderPool
from autograder.pipeline.roster import AssignmentRoster
from autograder.results import TaskResult
from autograder.scoring.facts import SubmissionIds, TaskOutcome
from autograder.scoring.holds import HoldKind
from autograder.scoring.overrides import NO_CODE

# By student id, the sets of submissions to evaluate.
type PendingEvaluations = Mapping[str, Sequence[SubmissionIds]]


class CacheFile(msgspec.Struct, forbid_unknown_fields=True):
    grades: list[tuple[SubmissionIds, StudentGrade]]
    version: int = 2


class EvaluationCache:
    """The results of one assignment. An interrupted run loses only the students in progress."""

    def __init__(self, course: Course, assignment: Assignment, policy: SandboxPolicy) -> None:
        self._directory = course.state_directory / "store" / assignment.name
        self._assignment = assignment
        self._task_names = assignment.points.keys()
        self._policy = policy
        seed = derive_hidden_seed(course, assignment.name)
        self._setup = build_grader_setup(
            course.units, assignment.units, course.list_hidden_checks(), seed, policy
        )
        self._files: dict[Path, dict[SubmissionIds, StudentGrade]] = {}
        # A grader fault is retried by the next run, and not by this one.
        self._attempted: set[tuple[Path, SubmissionIds]] = set()
        self.evaluated_student_ids: set[str] = set()

    @property
    def checks_hash(self) -> str:
        """A hash of all that results depend on, except the submissions."""
        return hash_job_inputs((), self._setup)

    def get_grades(
        self, roster: AssignmentRoster, student_id: str
    ) -> dict[SubmissionIds, StudentGrade]:
        """Return the results that cover every task, even if the checks have changed since."""
        grades = {}
        for ids, grade in self._load_file(self._get_path(roster, student_id)).items():
            tasks = {result.task for unit in grade.units.values() for result in unit.tasks}
            if tasks >= self._task_names:
                grades[ids] = grade
        return grades

    def is_current(
        self, roster: AssignmentRoster, student_id: str, ids: SubmissionIds, allow_faults: bool
    ) -> bool:
        path = self._get_path(roster, student_id)
        grade = self._load_file(path).get(ids)
        if grade is None or grade.key != hash_job_inputs(ids, self._setup):
            return False
        return grade.is_free_of_internal_errors or allow_faults or (path, ids) in self._attempted

    @contextmanager
    def evaluate_in_background(
        self,
        roster: AssignmentRoster,
        pending: PendingEvaluations,
        process_count: int,
        on_student_done: Callable[[], None],
    ) -> Iterator[None]:
        """Evaluate while the body of the `with` statement runs, and then wait for the rest."""

        def evaluate_student(pool: GraderPool, student_id: str) -> None:
            for ids in pending[student_id]:
                self._evaluate(pool, roster, student_id, ids)
            self.evaluated_student_ids.add(student_id)
            on_student_done()

        pool_size = min(process_count, len(pending))
        # The pool closes first, which ends the jobs that the threads are waiting for.
        with (
            ThreadPoolExecutor(max(pool_size, 1)) as threads,
            closing(GraderPool(pool_size, self._policy, self._setup)) as pool,
        ):
            futures = [threads.submit(evaluate_student, pool, student_id) for student_id in pending]
            try:
                yield
                for future in futures:
                    future.result()
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def _evaluate(
        self, pool: GraderPool, roster: AssignmentRoster, student_id: str, ids: SubmissionIds
    ) -> None:
        path = self._get_path(roster, student_id)
        grades = self._load_file(path)
        # The grader reuses each of these units whose code and checks have not changed.
        reusable = grades.get(ids[:-1]) if (path, ids[:-1]) in self._attempted else None
        reusable = reusable or grades.get(ids) or next(reversed(grades.values()), None)
        files = [roster.get_archive(student_id, each).read_files() for each in reversed(ids)]
        job = GradingJob(
            files, hash_job_inputs(ids, self._setup), reusable.units if reusable else {}
        )
        try:
            grade = pool.grade(job)
        except GraderCrashError as error:
            reason = f"The grader stopped: {error}"
            grade = StudentGrade.from_internal_error(job.key, self._assignment.units, reason)
        grades.pop(ids, None)
        grades[ids] = grade
        self._attempted.add((path, ids))
        write_atomically(path, msgspec.json.encode(CacheFile(list(grades.items()))))

    def _load_file(self, path: Path) -> dict[SubmissionIds, StudentGrade]:
        """A file that is missing, damaged or in another format counts as empty."""
        if path not in self._files:
            try:
                self._files[path] = dict(
                    msgspec.json.decode(path.read_bytes(), type=CacheFile).grades
                )
            except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
                self._files[path] = {}
        return self._files[path]

    def _get_path(self, roster: AssignmentRoster, student_id: str) -> Path:
        """Use the id that the work came with, which stays when it is linked to another."""
        archives = roster.archives_by_student.get(student_id, [])
        name = min((archive.metadata.person.id for archive in archives), default=student_id)
        return self._directory / f"{name}.json"


def list_task_outcomes(grade: StudentGrade, assignment: Assignment) -> dict[str, TaskOutcome]:
    """Apply the assignment's points and credit to the results of the checks."""
    outcomes, points = {}, assignment.points
    for unit in grade.units.values():
        for result in unit.tasks:
            if result.task not in points:
                continue
            credited = assignment.credit.apply_to(result, points[result.task])
            outcomes[result.task] = TaskOutcome(
                credited.points,
                is_started=result.status != "not_started",
                stamp=unit.code_hashes.get(result.task, NO_CODE),
                definitions=frozenset(unit.definition_hashes.get(result.task, ())),
                hold_kind=_get_hold_kind(credited),
                hold_reason=credited.held,
                has_unread_files=result.task in unit.tasks_with_unread_files,
            )
    return outcomes


def _get_hold_kind(result: TaskResult) -> HoldKind | None:
    if not result.held:
        return None
    if result.is_internal_error:
        return HoldKind.GRADER_FAULT
    return HoldKind.UNMARKED if result.status == "written" else HoldKind.UNEVALUATED
