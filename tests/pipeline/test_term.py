"""A term of three assignments, through Canvas and through Moodle. Everyone in it is made up.

After each step, every place that shows a score must show the one that is worked out here.
"""

import csv
import io
import re
import shutil
import tomllib
import zipfile
from datetime import timedelta

import pytest
from nbgrader.apps import ExportApp

from autograder.scoring.times import Duration, parse_duration
from tests.instructor import Instructor, build_module, write_zip
from tests.support import get_unit, read_csv_rows, run_command, write_files

SETTINGS = """
late_penalty_by = "kit"

[late]
per_day = 0.1
grace_minutes = 30
cut_off_days = 5

[assignments.hw1]
units = [2]
due = 2026-09-10T23:59:00-04:00

[assignments.hw2]
units = [5, 6]
due = 2026-09-17T23:59:00-04:00

[assignments.hw3]
units = [3]
due = 2026-09-24T23:59:00-04:00
"""
# The last tasks of units 2, 3 and 6 are worth 1, 3 and 3.
TOTALS = {"hw1": 7, "hw2": 17, "hw3": 7}
OUT_OF = 50
DUE_TIMES = {name: table["due"] for name, table in tomllib.loads(SETTINGS)["assignments"].items()}
# The two Bens are namesakes.
NAMES = {"jane": "Jane Doe", "ben": "Ben Roe", "ben2": "Ben Roe", "cy": "Cy Poe"}


class Canvas:
    def __init__(self):
        self.names, self.attachment = dict(NAMES), 99_800
        self.numbers = {key: 4021 + index for index, key in enumerate(NAMES)}
        self.ids = {key: self.get_prefix(key, "") for key in NAMES}

    def get_prefix(self, key, late):
        name = "".join(reversed(self.names[key].lower().split()))
        return f"{name}{late}_{self.numbers[key]}"

    def name_files(self, assignment, key, files, late):
        named = {}
        for name, text in files.items():
            self.attachment += 1
            named[f"{self.get_prefix(key, '_LATE' * bool(late))}_{self.attachment}_{name}"] = text
        return named

    def build_sheet(self, assignment):
        rows = [["Student", "ID", "SIS Login ID", "Section", "Midterm (1)", *TOTALS]]
        rows += [["    Points Possible", "", "", "", 100, *[OUT_OF] * 3]]
        for key, name in self.names.items():
            rows += [[", ".join(name.split()[::-1]), self.numbers[key], key, "A", 91, "", "", ""]]
        return rows

    def read_upload(self, path, assignment):
        rows = read_csv_rows(path, "SIS Login ID")
        assert list(rows[""]) == ["Student", "ID", "SIS Login ID", "Section", assignment]
        return {key: row[assignment] for key, row in rows.items() if key}

    def get_feedback_pattern(self, assignment, key):
        return rf"[a-z]+_{self.numbers[key]}_\d+_feedback\.py"


class Moodle:
    def __init__(self):
        self.names, self.statuses = dict(NAMES), {}
        self.ids = {
            key: f"{NAMES[key].replace(' ', '_')}_{self.get_participant_id('hw1', key)}"
            for key in NAMES
        }

    def get_participant_id(self, assignment, key):
        return int(assignment[-1]) * 10 + list(NAMES).index(key)

    def name_files(self, assignment, key, files, late):
        status = f"Submitted for grading - {late} late" if late else "Submitted for grading"
        lateness = parse_duration(late) if late else Duration(0, len(self.statuses) * 60 - 7200)
        time = DUE_TIMES[assignment] + timedelta(lateness.calendar_days, lateness.seconds)
        self.statuses[assignment, key] = status, f"{time:%A, %d %B %Y, %I:%M %p}"
        directory = (
            f"{self.names[key]}_{self.get_participant_id(assignment, key)}_assignsubmission_file"
        )
        return {f"{directory}/{name}": text for name, text in files.items()}

    def build_sheet(self, assignment):
        rows = [
            ["Identifier", "Full name", "Email address", "Status", "Last modified (submission)"]
        ]
        rows[0] += ["Grade", "Maximum Grade", "Last modified (grade)", "Feedback comments"]
        for key, name in self.names.items():
            status = self.statuses.get((assignment, key), ("No submission", "-"))
            rows += [
                [
                    f"Participant {self.get_participant_id(assignment, key)}",
                    name,
                    f"{key}@example.edu",
                ]
            ]
            rows[-1] += [*status, "", OUT_OF, "-", ""]
        return rows

    def read_upload(self, path, assignment):
        rows = [row for row in read_csv_rows(path, "Identifier").values() if row["Grade"]]
        assert all(f"of {TOTALS[assignment]} points" in row["Feedback comments"] for row in rows)
        return {row["Email address"].partition("@")[0]: row["Grade"] for row in rows}

    def get_feedback_pattern(self, assignment, key):
        participant_id = self.get_participant_id(assignment, key)
        return rf"[\w ]+_{participant_id}_assignsubmission_file/feedback\.html"


class Term(Instructor):
    def write_download(self, assignment, late=(), **work):
        files = {}
        for key, own in work.items():
            files |= self.lms.name_files(assignment, key, own, dict(late).get(key))
        path = self.root.parent / f"{assignment}-{len(list(self.root.parent.iterdir()))}.zip"
        # Moodle dates a zip's members by its download, so each is a day after the last.
        return write_zip(
            path, files, (2026, 9, 10 + len(list(self.root.parent.glob("*.zip"))), 9, 0, 0)
        )

    def grade_download(self, assignment, download):
        return self.run("grade", download, "--assignment", assignment)

    def add_override(self, assignment, words):
        return self.adjust(words.format(**self.lms.ids), "--assignment", assignment)

    def assert_scores(self, assignment, **expected):
        """By person, a score or why there is none."""
        text = io.StringIO()
        csv.writer(text).writerows(self.lms.build_sheet(assignment))
        sheet = write_files(self.root.parent, {"sheet.csv": text.getvalue()}) / "sheet.csv"
        self.run("export", sheet, "--assignment", assignment)
        results, total, ids = self.root / "results" / assignment, TOTALS[assignment], self.lms.ids
        assert self.get_scores(assignment) == {ids[key]: value for key, value in expected.items()}
        scored = {key: value for key, value in expected.items() if not isinstance(value, str)}
        assert self.lms.read_upload(results / "upload.csv", assignment) == {
            key: f"{value * OUT_OF / total:.2f}" for key, value in scored.items()
        }
        table = (results / "report.html").read_text().partition('id="students"')[2]
        feedback = zipfile.ZipFile(results / "feedback.zip")
        exported = self.run_nbgrader_export(assignment)
        assert len(feedback.namelist()) == len(scored) + list(expected.values()).count("held")
        for key, value in expected.items():
            shown = f"{value:g}" if key in scored else value
            row = re.search(rf">{ids[key]}</span>.*?</tr>", table, re.DOTALL)[0]
            assert re.findall(r">([^<>]*)</td>", row)[-1] == shown
            assert exported.pop(ids[key]) == {"held": "", "no submission": ""}.get(shown, shown)
            if value != "no submission":
                (name,) = filter(
                    re.compile(self.lms.get_feedback_pattern(assignment, key)).fullmatch,
                    feedback.namelist(),
                )
                headline = f"{shown} of {total} points" if key in scored else "No score yet"
                assert headline in feedback.read(name).decode()
                assert headline in (results / f"feedback/{ids[key]}.html").read_text()
        assert exported == {}

    def run_nbgrader_export(self, assignment):
        application, path = ExportApp(), self.root / "grades.csv"
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.root)
            application.initialize([])
            application.start()
        with path.open() as stream:
            rows = [row for row in csv.DictReader(stream) if row["assignment"] == assignment]
        return {r["student_id"]: r["score"] and f"{round(float(r['score']), 6):g}" for r in rows}

    def run_git(self, *arguments, cwd=None):
        identity = "-c", "user.name=Assistant", "-c", "user.email=assistant@example.edu"
        return run_command("git", *identity, *arguments, cwd=cwd or self.root).stdout


@pytest.mark.parametrize("system", [Canvas, Moodle])
def test_term(tmp_path, system):
    term = Term.with_settings(tmp_path, SETTINGS)
    lms = term.lms = system()

    # Week 1. Ben is 2 days and 3 hours late, which is 30%.
    right, one_short = {"a.py": build_module(2)}, {"a.py": build_module(2, stub_count=1)}
    late = {"ben": "2 days 3 hours"}
    term.grade_download(
        "hw1", term.write_download("hw1", late, jane=right, ben=right, ben2=one_short, cy=right)
    )
    assert term.get_scores("hw1")[lms.ids["ben"]] == "held"
    if system is Canvas:
        term.assert_scores("hw1", jane=7, ben="held", ben2=6, cy=7)
        term.add_override("hw1", "handed-in {ben} 2026-09-13 02:59 America/New_York")
    hw1 = {"jane": 7, "ben": 4.9, "ben2": 6, "cy": 7}
    term.assert_scores("hw1", **hw1)

    # Week 2. Jane has a new name, and Cy was given three more days in advance.
    term.add_override("hw2", "extension {cy} 3 days")
    lms.names["jane"] = "Jane Smith"
    both = {"five.py": build_module(5), "six.py": build_module(6)}
    first_try = both | {"six.py": build_module(6, stub_count=1)}
    late = {"cy": "2 days 1 hour"}
    older = term.write_download("hw2", late, jane=first_try, ben2=both, cy=both)
    term.grade_download("hw2", older)
    if system is Canvas:
        term.add_override("hw2", "handed-in {cy} 2026-09-20 00:59 -04:00")
    hw2 = {"jane": 14, "ben": "no submission", "ben2": 17, "cy": 17}
    term.assert_scores("hw2", **hw2)

    # She hands in unit 6 alone again. Then an assistant imports the older download.
    term.grade_download("hw2", term.write_download("hw2", jane={"six.py": build_module(6)}))
    hw2["jane"] = 17
    term.assert_scores("hw2", **hw2)
    assert f"replaced nothing, of: {lms.ids['jane']}" in term.grade_download("hw2", older)
    term.assert_scores("hw2", **hw2)

    # Cy drops the course, which reaches every assignment.
    term.adjust(f"dropped {lms.ids['cy']}")
    del hw1["cy"], hw2["cy"]
    assert term.get_scores("hw2").keys() == {lms.ids[key] for key in hw2}
    term.assert_scores("hw1", **hw1)

    # Week 3. Ben's wrong answer gets a point in the formgrader, and then he changes it.
    wrong = build_module(3, stub_count=1).replace("raise NotImplementedError()", "return 'a'")
    term.grade_download(
        "hw3", term.write_download("hw3", jane={"a.py": build_module(3)}, ben={"a.py": wrong})
    )
    hw3 = {"jane": 7, "ben": 4, "ben2": "no submission"}
    term.assert_scores("hw3", **hw3)
    with term.open_gradebook() as book:
        book.find_grade(
            "check_sample_word", get_unit(3).name, "hw3", lms.ids["ben"]
        ).manual_score = 1
    term.assert_scores("hw3", **hw3 | {"ben": hw3["ben"] + 1})
    term.grade_download(
        "hw3", term.write_download("hw3", ben={"a.py": wrong.replace("'a'", "'b'")})
    )
    term.assert_scores("hw3", **hw3 | {"ben": "held"})
    term.add_override("hw3", "score {ben} sample_word auto")
    term.assert_scores("hw3", **hw3)

    # Two assistants each change a grade: one in the formgrader, and one on another machine.
    term.run_git("init", "-q", "-b", "main")
    term.run_git("add", "-A")
    term.run_git("commit", "-qm", "The course")
    assert term.run_git("ls-files").split() == [
        *(".gitattributes", ".gitignore", "course.toml", "exceptions.txt", "nbgrader_config.py"),
        *("pinned-units.json", "secret-fingerprint.txt"),
    ]
    other = Term(tmp_path / "elsewhere/course")
    other.lms = lms
    term.run_git("clone", "-q", term.root, other.root)
    download = shutil.copy(next(tmp_path.glob("hw1-*.zip")), other.root.parent)
    refusal = other.run("grade", download, "--assignment", "hw1", refused=True)
    assert "secret is missing, so nothing was graded" in refusal
    shutil.copy(term.root / ".makemore/secret", other.root / ".makemore")
    other.grade_download("hw1", download)
    other.add_override("hw1", "score {ben2} smooth 0.5")
    other.run_git("commit", "-qam", "Half a point")
    with term.open_gradebook() as book:
        book.find_grade("check_smooth", get_unit(2).name, "hw1", lms.ids["jane"]).manual_score = 0
    term.run("adjust")
    term.run_git("commit", "-qam", "No point")
    term.run_git("pull", "-q", "--no-rebase", "--no-edit", other.root, "main")
    term.assert_scores("hw1", **hw1 | {"jane": 6, "ben2": 6.5})
    term.assert_scores("hw2", **hw2)

    run_command("nbgrader", "export", "--assignment", "hw1", cwd=term.root)
    rows = read_csv_rows(term.root / "grades.csv", "student_id")
    assert {(row["last_name"], round(float(row["score"]), 6)) for row in rows.values()} == {
        *(("Smith", 6), ("Roe", 4.9), ("Roe", 6.5))
    }
