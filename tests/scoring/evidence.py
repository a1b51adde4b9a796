"""What the kit gets to see of a generated term: LMS metadata, override lines and check results."""

import zlib
from dataclasses import dataclass, replace
from datetime import UTC, timedelta, timezone
from random import Random

from autograder.lms.adapters import get_adapter
from autograder.lms.metadata import ArrivalEvidence, SubmissionMetadata, SubmissionStatus
from autograder.lms.persons import Person
from autograder.scoring.calculation import calculate_score
from autograder.scoring.facts import AssignmentRules, StudentFacts, TaskOutcome
from autograder.scoring.holds import HoldKind
from autograder.scoring.lateness import LatePolicy
from autograder.scoring.overrides import OverrideFile
from autograder.scoring.scenarios import list_required_evaluations
from autograder.scoring.submissions import Submission, merge_duplicates, parse_evidence
from tests.scoring import model

EXACT_FORMATS = ["%Y-%m-%d %H:%M:%S %z", "%b %d, %Y %I:%M:%S %p UTC%:z", "%Y-%m-%dT%H:%M:%S%:z"]
VAGUE_FORMATS = ["%Y-%m-%d", "%m/%d/%Y %H:%M:%S %z", "some time on %A", ""]
MOODLE_UNITS = {"days": 86_400, "hours": 3600, "mins": 60, "secs": 1}


def get_person(student):
    name = f"team {student.number}" if student.member_count > 1 else f"student{student.number}"
    lms_id = str(student.number) if student.lms else ""
    return Person(f"student{student.number}", name, student.lms, lms_id)


def hash_code(code):
    return f"{zlib.crc32(repr(code).encode()):08x}"


def format_moodle_status(seconds_late):
    if seconds_late <= 0:
        return "submitted for grading"
    terms = []
    for unit, size in MOODLE_UNITS.items():
        count, seconds_late = divmod(int(seconds_late), size)
        if count or terms:
            terms.append(f"{count} {unit}" if count else "")
    return f"submitted for grading - {' '.join(filter(None, terms[:2]))} late"


@dataclass
class Observer:
    """Hides or blurs each fact with the probability `hiding_rate`."""

    term: model.Term
    generator: Random
    hiding_rate: float

    def __post_init__(self):
        term, due = self.term, self.term.due
        policy = LatePolicy(term.per_day, term.grace_minutes, term.cut_off_days)
        zone = None if self.hides_fact() else due.tzinfo
        fixed_due = due.astimezone(timezone(due.utcoffset()))
        self.rules = AssignmentRules(model.POINTS_BY_UNIT, fixed_due, zone, policy)

    def hides_fact(self):
        return self.generator.random() < self.hiding_rate

    def sends_copy(self):
        return self.generator.random() < 0.15

    def calculate_score(self, student):
        lines = self.list_override_lines(student)
        submissions = []
        for index, each in enumerate(student.submissions):
            submission, has_time = self.observe_submission(student, index)
            if not has_time and not self.hides_fact():
                lines.append(f"handed-in s hw {each.time:%Y-%m-%d %H:%M:%S} UTC @{each.id}")
            # A clone can know of a submission only through an override.
            if not (any(each.id in line for line in lines) and self.hides_fact()):
                submissions.append(submission)
        if student.lms and len(submissions) == len(student.submissions) and self.sends_copy():
            # An e-mailed copy of the last submission changes no score.
            time = student.submissions[-1].time + timedelta(days=1)
            copy = Submission(submissions[-1].id, time.timestamp() + 10, ArrivalEvidence())
            lines.append(f"handed-in s hw {time:%Y-%m-%d %H:%M:%S} UTC @{copy.copy_id}")
            submissions.append(copy)
        overrides, errors = OverrideFile(tuple(f"{line} # agreed" for line in lines)).parse_lines()
        assert not errors
        facts = StudentFacts(
            "s", merge_duplicates(submissions, {each.stamp for each in overrides}), overrides
        )
        faulty = {
            (task, code)
            for each in student.submissions
            for task, code in each.code.items()
            if self.hides_fact() and self.hides_fact()
        }
        evaluations = {
            ids: evaluate_submissions(student, ids, faulty)
            for ids in list_required_evaluations(facts, self.rules)
        }
        return calculate_score(facts, self.rules, evaluations)

    def observe_submission(self, student, index):
        """Return the submission as it is imported, and whether its LMS gives its time."""
        time, zone = student.submissions[index].time, self.term.due.tzinfo
        local_time, seconds_late = time.astimezone(zone), (time - self.term.due).total_seconds()
        metadata, status, has_time = SubmissionMetadata(get_person(student)), None, True
        metadata.file_time = time.replace(tzinfo=None) + timedelta(seconds=5)
        if student.lms == "canvas":
            # The extension may have been entered in Canvas too.
            deadline = self.generator.choice(
                [self.term.due, model.get_deadline(self.term, student)]
            )
            metadata.attachments = {1000 + index: "work.py"}
            metadata.is_marked_late = time > deadline
            has_time = not metadata.is_marked_late
        elif student.lms == "moodle" and not self.hides_fact():
            clock = "Dienstag" if self.hides_fact() else f"{local_time:%A, %d %B %Y, %I:%M %p}"
            status = SubmissionStatus(format_moodle_status(seconds_late), clock)
        elif not student.lms:
            formats = VAGUE_FORMATS if self.hides_fact() else [*EXACT_FORMATS, "%Y-%m-%d %H:%M:%S"]
            metadata.timestamp = local_time.strftime(self.generator.choice(formats))
        import_time = time + timedelta(seconds=10)
        if self.hides_fact():
            import_time += timedelta(hours=self.generator.randrange(500))
        adapter = get_adapter(student.lms)
        submission = Submission(
            student.submissions[index].id,
            import_time.timestamp(),
            adapter.get_arrival_evidence(metadata, status),
            file_time=metadata.file_time.replace(tzinfo=UTC).timestamp(),
            has_server_file_time=adapter.has_server_file_times,
            is_from_lms=bool(student.lms),
        )
        return parse_evidence(submission, self.rules.zone), has_time

    def list_override_lines(self, student):
        lines = ["excused s hw"] if student.is_excused else []
        if extension := student.extension:
            value = f"{extension.days} days {extension.seconds // 3600} hours"
            lines += self.add_conflict(f"extension s hw {value}", "extension s hw 2 days")
        if student.counted_length:
            lines.append(f"counts s hw {student.counted[-1].id}")
        if student.manual_total is not None:
            lines += self.add_conflict(
                f"score s hw total {student.manual_total}", "score s hw total 5"
            )
        for task, max_points in model.POINTS.items():
            if task in student.manual_points:
                points = student.manual_points[task]
                line = f"score s hw {task} {points}"
                if self.hides_fact():
                    # It was given when the task was worth half as much.
                    line = f"score s hw {task} {points / 2} @earlier/{max_points / 2}"
                lines += self.add_conflict(line, f"score s hw {task} 0.9")
            elif self.hides_fact() and self.hides_fact():
                lines.append(f"score s hw {task} {max_points / 2} @earlier/{max_points}")
            if task in student.extra_points:
                stamp = "@earlier" if self.hides_fact() else ""
                lines.append(f"extra s hw {task} {student.extra_points[task]} {stamp}")
        return lines

    def add_conflict(self, true_line, other_line):
        return (
            self.generator.sample([true_line, other_line], 2) if self.hides_fact() else [true_line]
        )


def evaluate_submissions(student, ids, faulty):
    """Stand in for the checks, which need torch. `faulty` has the answers that stop the grader."""
    by_id = {each.id: each for each in student.submissions}
    outcomes = {}
    for task in model.POINTS:
        answer, helper = code = model.get_task_code(task, [by_id[each] for each in ids])
        outcome = TaskOutcome()
        if answer:
            definitions = frozenset(hash_code(pair) for pair in enumerate(code) if pair[1])
            points = model.get_task_points(task, *code)
            outcome = TaskOutcome(points, True, hash_code(code), definitions)
        if (task, answer) in faulty:
            outcome = replace(outcome, points=0, hold_kind=HoldKind.GRADER_FAULT)
        elif model.lacks_helper(answer, helper):
            outcome = replace(outcome, hold_kind=HoldKind.UNEVALUATED)
        outcomes[task] = outcome
    return outcomes
