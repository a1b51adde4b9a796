"""Which of a student's submissions count, and how late they are."""

import random
import shutil
import zipfile
from datetime import datetime, timedelta

import pytest

from autograder.course.importing import import_download
from autograder.course.opening import open_course
from autograder.pipeline.update import load_roster, load_work
from autograder.scoring.scenarios import get_default_timeline
from tests.instructor import Instructor, build_module
from tests.support import read_grades, write_files

DUE = "due = 2026-01-01T12:00:00Z"
SETTINGS = f"[assignments.makemore]\nunits = [2, 3]\n{DUE}\n"
POLICY = "[late]\nper_day = 0.25\ncut_off_days = 2\n"


def generate_downloads(kind, generator):
    """Four rounds of submissions by three students. Each has one or both units, partly done."""
    rounds = []
    for turn in range(4):
        files = {}
        for number, name in enumerate(["ada", "bob", "cyd"]):
            units = generator.choice([[2], [3], [2, 3], []] if turn else [[2, 3]])
            for each in units:
                text = build_module(each, generator.randrange(3))
                if kind == "canvas":
                    renamed = name + "x" * (turn > 1)
                    files[
                        f"{renamed}_40{number}_{9000 + turn * 100 + number * 10 + each}_{each}.py"
                    ] = text
                else:
                    files[f"{name}/{each}.py"] = text
                    files[f"{name}/timestamp.txt"] = f"2026-01-0{turn + 1} 0{number}:00:00 UTC"
        rounds += [files] if files else []
    return rounds


def import_in_order(root, rounds, order):
    instructor = Instructor.with_settings(root, POLICY + SETTINGS)
    course = open_course(instructor.root)
    assignment = course.get_assignment(None)
    for index in order:
        existing = load_work(course, assignment).archives[assignment.name]
        import_download(
            course, assignment, write_files(root / f"round{index}", rounds[index]), existing
        )
    roster = load_roster(course, assignment, load_work(course, assignment))
    counted = {}
    for student in roster.students.values():
        timeline = get_default_timeline(student, roster.rules)
        counted[student.id[:3]] = [each.id for each in timeline.submissions], timeline.lateness
    assert len(counted) == len(roster.students)
    return instructor, counted


@pytest.mark.parametrize("kind", ["canvas", "directories"])
def test_import_order_changes_no_grade(tmp_path, kind):
    for seed in range(12):
        generator = random.Random(seed)
        rounds = generate_downloads(kind, generator)
        orders = [list(range(len(rounds)))]
        for _ in range(2):
            orders.append(orders[0] + generator.choices(orders[0], k=generator.randrange(4)))
            generator.shuffle(orders[-1])
        results = [
            import_in_order(tmp_path / f"{seed}-{n}", rounds, o) for n, o in enumerate(orders)
        ]
        assert all(counted == results[0][1] for _, counted in results), (seed, orders)
    scores = []
    for instructor, _ in (
        results[0],
        import_in_order(tmp_path / "backwards", rounds, orders[0][::-1]),
    ):
        instructor.run("grade")
        scores.append({name[:3]: score for name, score in instructor.get_scores().items()})
    assert scores[0] == scores[1] and all(isinstance(s, float) for s in scores[0].values())


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    instructor = Instructor.with_settings(tmp_path_factory.mktemp("week"), SETTINGS)
    instructor.grade(
        {
            "doejane_LATE_4021_99900_two.py": build_module(2),
            "doejane_LATE_4021_99901_three.py": build_module(3, stub_count=1),
            "roeben_4022_99902_two.py": build_module(2, stub_count=1),
        }
    )
    assert instructor.get_scores() == {"doejane_4021": 11, "roeben_4022": 6}
    return instructor


@pytest.fixture
def instructor(first_week, tmp_path):
    return Instructor(shutil.copytree(first_week.root, tmp_path / "course"))


def test_emailed_file_changes_only_its_unit(instructor, tmp_path):
    instructor.grade(
        {"doejane_4021/three.py": build_module(3), "doejane_4021/two.py": build_module(2, 5)}
    )
    mail = write_files(tmp_path, {"mail.py": build_module(3)}) / "mail.py"
    assert "Did you mean roeben_4022?" in instructor.run(
        "grade", mail, "--student", "roebn", refused=True
    )
    instructor.run("grade", mail, "--student", "4022")
    assert instructor.get_scores() == {"doejane_4021": 14, "roeben_4022": 13}
    assert read_grades(instructor.root)["doejane_4021"]["late"] == "late"
    instructor.run("export")
    returned = zipfile.ZipFile(instructor.root / "results/makemore/feedback.zip").namelist()
    assert returned == ["doejane_4021_99900_feedback.py", "roeben_4022_99902_feedback.py"]
    assert "no student doejane_4022" in instructor.adjust("counts doejane_4022 1", refused=True)
    instructor.adjust("counts roeben_4022 1")
    assert instructor.get_scores()["roeben_4022"] == 6


def test_forgotten_helper_follows(instructor):
    needs_one = "from one import ONE\n" + build_module(2).replace(
        "counts + k)", "counts + k * ONE)"
    )
    instructor.grade({"roeben_4022_99950_two.py": needs_one})
    assert instructor.get_scores()["roeben_4022"] == "held"
    instructor.grade({"roeben_4022_99951_one.py": "ONE = 1"})
    assert instructor.get_scores()["roeben_4022"] == 7


def test_ambiguous_file_name_holds(instructor):
    instructor.grade({"cs_229_2026_red_4021_99917_m.py": build_module(2)})
    assert instructor.get_scores()["cs_229"] == "held"


def test_lower_attachment_id_replaces_nothing(instructor):
    older = build_module(2, stub_count=1).replace("keepdim=True", "keepdim=False")
    assert "replaced nothing" in instructor.grade({"roeben_4022_99817_two.py": older})
    assert instructor.get_scores()["roeben_4022"] == 6


def test_unreadable_resubmission(instructor):
    instructor.grade({"doejane_4021_99950_w.rar": "Rar!"})
    row = read_grades(instructor.root)["doejane_4021"]
    assert (row["state"], row["smooth"], row["sample_word"]) == ("held", "1", "")


def test_late_mark_with_flat_penalty(instructor):
    config = instructor.root / "nbgrader_config.py"
    plug_in = (
        "from nbgrader.plugins import BasePlugin\nclass TenPercent(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n        return score / 10"
    )
    write_files(instructor.root, {"late.py": plug_in})
    config.write_text(config.read_text() + 'c.AssignLatePenalties.plugin_class = "late.TenPercent"')
    instructor.run("export")
    assert instructor.get_scores()["doejane_4021"] == 9.9
    with instructor.open_gradebook() as book:
        book.grant_extension("makemore", "doejane_4021", minutes=1)
    instructor.run("export")
    assert instructor.get_scores()["doejane_4021"] == "held"
    assert not (instructor.root / "results/makemore/upload.csv").exists()
    with instructor.open_gradebook() as book:
        book.find_submission("makemore", "doejane_4021").timestamp = datetime(2026, 1, 1, 12, 0, 30)
    for _ in range(2):
        instructor.run("export")
        assert instructor.get_scores()["doejane_4021"] == 11
    with instructor.open_gradebook() as book:
        found = book.find_submission("makemore", "doejane_4021")
        assert (found.timestamp.second, found.extension) == (30, timedelta(minutes=1))


def test_lateness_by_unit_and_cut_off(tmp_path):
    instructor = Instructor.with_settings(tmp_path, POLICY + SETTINGS)
    first = {"two.py": build_module(2, stub_count=1), "three.py": build_module(3)}
    times = {"ada": "2026-01-01 12:59:00 CET", "bob": "2026-01-01 11:00:00 UTC"}
    times |= {
        "cyd": "2026-01-01 04:30:00 America/Los_Angeles",
        "dee": "noonish",
        "eve": "2026-01-09",
    }
    files = {f"{name}/{path}": text for name in times for path, text in first.items()}
    instructor.grade(files | {f"{name}/timestamp.txt": time for name, time in times.items()})
    assert instructor.get_scores() == {"ada": 13, "bob": 13, "cyd": 9.75, "dee": "held", "eve": 0}
    times = {"ada": "2026-01-02 10:00:00 UTC", "bob": "2026-01-05 10:00:00 UTC"}
    files = {f"{name}/two.py": build_module(2) for name in times}
    output = instructor.grade(
        files | {f"{name}/timestamp.txt": time for name, time in times.items()}
    )
    assert (instructor.get_scores()["ada"], instructor.get_scores()["bob"]) == (13 + 0.75, 13)
    assert "bob: The last submission came after the cut-off" in output
    timing = "2026-01-02 10:00:00+00:00, 22 hours late, 0.25 taken off"
    row, results = read_grades(instructor.root)["ada"], instructor.root / "results/makemore"
    assert f"{row['handed_in']}, {row['late']}, {row['late_penalty']} taken off" == timing
    for path in (results / "report.html", results / "feedback/ada.html"):
        assert timing in path.read_text()
    assert timing in output
    instructor.adjust("extension bob 2026-01-05 12:00 UTC")
    assert instructor.get_scores()["bob"] == 14


def test_moodle_draft_and_namesakes(tmp_path):
    instructor = Instructor.with_settings(
        tmp_path, "[assignments.a]\nunits = [2]\n[assignments.b]\nunits = [2]"
    )
    for name, number in [("a", 11), ("b", 21)]:
        output = instructor.grade(
            {f"Jo Doe_{number}_assignsubmission_file/a.py": build_module(2)}, "--assignment", name
        )
    assert (instructor.get_scores("a"), instructor.get_scores("b")) == (
        {"Jo_Doe_11": 7},
        {"Jo_Doe_21": 7},
    )
    assert "has had the worksheet of a, b" in output
    header = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)\n"
    for name, row in [
        ("a", "11,Jo Doe,jo@x,Submitted"),
        ("b", "21,Jo Doe,other@x,Draft (not submitted)"),
    ]:
        sheet = write_files(tmp_path, {"s.csv": f"{header}Participant {row},,7,-"}) / "s.csv"
        output = instructor.run("export", sheet, "--assignment", name)
    assert instructor.get_scores("b") == {"Jo_Doe_21": 7}
    assert "Jo_Doe_21: Moodle lists this as a draft" in output and "grades first" in output


def test_times_from_different_sources(tmp_path):
    instructor = Instructor.with_settings(tmp_path, POLICY + SETTINGS)
    instructor.grade(
        {"ada_LATE_401_9001_a.py": build_module(2), "bob_LATE_402_9002_a.py": build_module(2)}
    )
    instructor.grade({"bob_LATE_402_9100_b.py": build_module(3)})
    instructor.grade(
        {"ada_401/b.py": build_module(3), "ada_401/timestamp.txt": "2026-01-01 11:00 UTC"}
    )
    output = instructor.adjust("handed-in bob_402 2026-01-03 11:00 UTC")
    assert instructor.get_scores() == {"ada_401": "held", "bob_402": "held"}
    assert "Submission 1: Canvas marks it late" in output
    instructor.adjust("handed-in bob_402 2026-01-02 11:00 UTC --hand-in 1")
    assert instructor.get_scores()["bob_402"] == 7 * 0.75 + 7 * 0.5


def test_given_time_orders_submissions(tmp_path):
    instructor = Instructor.with_settings(tmp_path, POLICY + SETTINGS)
    instructor.grade({"ada/two.py": build_module(2), "ada/copy.py": build_module(3)})
    instructor.adjust("handed-in ada 2026-01-02 11:00 UTC")
    earlier = {"ada/two.py": build_module(2, stub_count=1), "ada/three.py": build_module(3)}
    instructor.grade(earlier | {"ada/timestamp.txt": "2026-01-01 11:00 UTC"})
    assert instructor.get_scores() == {"ada": 13 + 0.75}


def test_moodle_team_extensions(tmp_path):
    instructor = Instructor.with_settings(tmp_path, POLICY + SETTINGS)
    instructor.grade({"Red_5_assignsubmission_file/a.py": build_module(2)})
    instructor.adjust("excused di@x")

    def upload_grades(*delays):
        rows = [
            f"Participant 1{n},{name},{name}@x,Red,Submitted for grading{late},,14,-"
            for n, (name, late) in enumerate(zip(["ann", "bo", "di"], delays, strict=True))
        ]
        header = "Identifier,Full name,Email address,Group,Status,Grade,Maximum Grade,"
        text = "\n".join([f"{header}Last modified (grade)", *rows])
        instructor.export(text, "--late-penalty-by", "kit")
        upload = instructor.read_upload("Full name", "Grade")
        return [upload.get(name, "") for name in ("ann", "bo", "di")]

    late = " - 2 hours late"
    assert upload_grades(late, "", late) == ["5.25", "", ""]
    assert upload_grades("", "", "") == upload_grades(late, late, late) == ["7.00", "7.00", ""]
