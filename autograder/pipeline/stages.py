"""The stages of an update that need nbgrader."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.common.text import format_single_line
from autograder.course.override_versions import save_override_file
from autograder.course.summaries import AssignmentSummary, SummaryRow
from autograder.nbgrader_backend import notebooks, sources
from autograder.nbgrader_backend.connection import (
    GradebookConnection,
    get_database_path,
    load_penalty_function,
)
from autograder.nbgrader_backend.repository import GradebookRepository
from autograder.pipeline import describing, gradebook, override_edits
from autograder.pipeline.changes import ScoreChange, record_changes
from autograder.pipeline.evaluation import EvaluationCache, list_task_outcomes
from autograder.pipeline.notices import list_assignment_notices
from autograder.pipeline.publishing import delete_exports, write_reports
from autograder.pipeline.roster import AssignmentRoster, build_roster
from autograder.pipeline.times_csv import TIMES_FILE, write_times_template
from autograder.reports.student_report import StudentReport
from autograder.scoring.calculation import ScoreState, StudentScore, calculate_score
from autograder.scoring.facts import PenaltyFunction
from autograder.scoring.holds import HoldKind
from autograder.scoring.overrides import Override


@dataclass(frozen=True)
class PreparedGradebook:
    repository: GradebookRepository
    roster: AssignmentRoster
    # The overrides before the command added any.
    original_overrides: list[Override]
    notices: list[str]


@dataclass(frozen=True)
class Publication:
    roster: AssignmentRoster
    scores: dict[str, StudentScore]
    reports: list[StudentReport]
    summary: AssignmentSummary
    added_overrides: list[Override]


def prepare_gradebook(
    connection: GradebookConnection,
    roster: AssignmentRoster,
    list_new_overrides: Callable[[AssignmentRoster], Sequence[Override]] | None,
) -> PreparedGradebook:
    """Import the gradebook's edits, validate and add overrides, and regenerate the assignment."""
    course, assignment = roster.inputs.course, roster.inputs.assignment
    repository = GradebookRepository(connection.gradebook, assignment.name)
    enrolled_ids = sorted({*repository.students, *repository.deleted_students.values})
    if enrolled_ids != roster.inputs.enrolled_ids:
        roster = build_roster(replace(roster.inputs, enrolled_ids=enrolled_ids))
    notices = [
        f"Undone, since its line was deleted: {text}. `makemore restore` lists earlier versions."
        for text in gradebook.list_deleted_overrides(repository, roster)
    ]
    saved = gradebook.import_edits(repository, roster)
    override_edits.require_valid_overrides(saved)
    roster = override_edits.stamp_submission_overrides(saved)
    original_overrides = roster.overrides
    if list_new_overrides:
        roster = override_edits.add_overrides(roster, list_new_overrides(roster))
    save_override_file(course, roster.inputs.override_file, saved.inputs.override_file)

    connection.back_up_gradebook()
    if sources.has_changed_tasks(connection, assignment):
        # nbgrader cannot add or remove tasks under a submission. Its edits are overrides by now.
        repository.delete_submissions(list(repository.submissions))
        repository.commit()
    sources.synchronize_sources(connection, assignment)
    repository.commit()
    due = repository.read_due_date()
    if due != roster.inputs.due:
        roster = build_roster(replace(roster.inputs, due=due))
    return PreparedGradebook(repository, roster, original_overrides, notices)


class ClassScorer:
    """Scores a class again as its overrides change, recalculating only the students affected."""

    def __init__(self, cache: EvaluationCache, penalty_function: PenaltyFunction | None) -> None:
        self._cache = cache
        self._penalty_function = penalty_function
        self._scores: dict[tuple[object, ...], StudentScore] = {}

    def score_students(self, roster: AssignmentRoster) -> dict[str, StudentScore]:
        rules = replace(roster.rules, penalty_function=self._penalty_function)
        scores = {}
        for student in roster.students.values():
            key = student.id, *student.overrides
            if key not in self._scores:
                evaluations = {
                    ids: list_task_outcomes(grade, roster.inputs.assignment)
                    for ids, grade in self._cache.get_grades(roster, student.id).items()
                }
                self._scores[key] = calculate_score(student, rules, evaluations)
            scores[student.id] = self._scores[key]
        return scores


def publish_scores(
    connection: GradebookConnection,
    prepared: PreparedGradebook,
    cache: EvaluationCache,
    last_summary: AssignmentSummary | None,
    acceptance: override_edits.Acceptance | None,
) -> Publication:
    """Calculate the scores, and write them to the gradebook and to nbgrader's directories."""
    course, assignment = prepared.roster.inputs.course, prepared.roster.inputs.assignment
    is_lms_penalizing = course.settings.late_penalty_by == "lms"
    scorer = ClassScorer(cache, None if is_lms_penalizing else load_penalty_function(connection))
    shown_rows = last_summary.get_rows_by_student() if last_summary else {}
    roster = _finish_overrides(prepared.roster, scorer, shown_rows, acceptance)
    scores, repository = scorer.score_students(roster), prepared.repository
    written_grades, removed_ids = gradebook.write_scores(repository, roster, scores)
    for student_id in removed_ids:
        notebooks.delete_notebooks(course, assignment.name, student_id)

    reports = []
    retired_ids = roster.dropped_ids | roster.identities.get_aliases().keys()
    for student_id in sorted(repository.students.keys() - retired_ids):
        name = format_single_line(
            repository.get_edited_name(student_id) or roster.identities.get_name(student_id)
        )
        score = scores.get(student_id)
        if score and score.tasks:
            grade = describing.assemble_grade(
                score, assignment, cache.get_grades(roster, student_id)
            )
            report = describing.build_report(roster, student_id, name, score, grade)
            timestamp = written_grades[student_id].timestamp
            headline = _format_notebook_headline(report.summary)
            notebooks.write_notebooks(course, assignment, student_id, grade, headline, timestamp)
        elif roster.is_expected(student_id):
            report = describing.build_ungraded_report(roster, student_id, name, score)
        else:
            continue
        report.summary.inputs = describing.describe_inputs(roster, student_id, cache.checks_hash)
        reports.append(report)
    reports.sort(key=lambda report: report.record is None)

    summary = _build_summary(roster, reports, shown_rows)
    summary.enrolled_ids = sorted({*repository.students, *repository.deleted_students.values})
    summary.unassigned_files = last_summary.unassigned_files if last_summary else []
    if path := get_database_path(connection.directory):
        summary.gradebook_path = str(path)
    known = {(each.subject, each.value, each.reason) for each in prepared.original_overrides}
    added = [
        each for each in roster.overrides if (each.subject, each.value, each.reason) not in known
    ]
    return Publication(roster, scores, reports, summary, added)


def _finish_overrides(
    saved: AssignmentRoster,
    scorer: ClassScorer,
    shown_rows: Mapping[str, SummaryRow],
    acceptance: override_edits.Acceptance | None,
) -> AssignmentRoster:
    """Add the stamps that depend on the scores, and save the file."""
    roster = override_edits.stamp_task_overrides(saved, scorer.score_students(saved), shown_rows)
    carried = override_edits.list_carried_acceptances(
        roster, scorer.score_students(roster), shown_rows
    )
    roster = override_edits.replace_overrides(roster, *carried)
    roster = override_edits.apply_acceptances(
        roster, scorer.score_students(roster), shown_rows, acceptance
    )
    save_override_file(saved.inputs.course, roster.inputs.override_file, saved.inputs.override_file)
    return roster


def _format_notebook_headline(row: SummaryRow) -> str:
    state = "" if row.state is ScoreState.GRADED else row.state.value
    details = ", ".join(filter(None, [state, row.timing]))
    return f"This assignment: {details}." if details else ""


def _build_summary(
    roster: AssignmentRoster, reports: Sequence[StudentReport], shown_rows: Mapping[str, SummaryRow]
) -> AssignmentSummary:
    for row in (report.summary for report in reports):
        if row.has_hold(HoldKind.NOT_GRADED) and (shown := shown_rows.get(row.student_id)):
            # Until the new work is graded, the instructor has seen only the earlier result.
            row.stamps, row.inputs = shown.stamps, shown.inputs
    results = (result for report in reports for result in report.task_results)
    started_units = sorted({result.unit for result in results if result.status != "not_started"})
    return AssignmentSummary(
        rows=[report.summary for report in reports],
        max_points=roster.rules.max_points,
        notices=list_assignment_notices(roster, started_units),
        started_units=started_units,
        gradebook_due=roster.inputs.due,
        settings_due=roster.inputs.assignment.due,
        identities_hash=roster.hash_identities(),
    )


def write_results(
    publication: Publication, last_summary: AssignmentSummary | None
) -> list[ScoreChange]:
    """Write the reports and the history. Return the changes of scores."""
    roster, summary = publication.roster, publication.summary
    course, assignment = roster.inputs.course, roster.inputs.assignment
    directory = course.get_results_directory(assignment.name)
    if directory.exists() or any(student.needs_evaluation for student in roster.students.values()):
        write_reports(course, assignment, publication.reports, summary)
        names = {report.id: report.name for report in publication.reports}
        write_times_template(directory / TIMES_FILE, publication.scores, names)
    old_rows = last_summary.get_rows_by_student() if last_summary else {}
    changes = record_changes(
        course, assignment.name, summary, old_rows, roster.identities.get_aliases()
    )
    old_excused_ids, excused_ids = (
        {row.student_id for row in rows if row.state is ScoreState.EXCUSED}
        for rows in (old_rows.values(), summary.rows)
    )
    if changes or old_excused_ids != excused_ids:
        delete_exports(course, assignment.name)
    return changes
