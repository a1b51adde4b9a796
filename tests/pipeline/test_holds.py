"""A score is right or held, and the commands that a hold prints settle it."""

import html
import re
import shlex

import pytest

from autograder.common.storage import build_zip
from autograder.course.directory import Course
from autograder.curriculum.stubs import ANSWER_PLACEHOLDER, render_stub_module
from autograder.scoring.holds import HoldKind
from tests.course.test_own_units import ANSWER, CHECKS, DOUBLE, QUESTIONS
from tests.custom_units import build_unit_files
from tests.instructor import Instructor, build_module, find_commands
from tests.support import (
    build_notebook,
    get_unit,
    makemore,
    read_grades,
    render_module,
    render_reference,
    render_task_stub,
    run_command,
    run_in_process,
    write_files,
)

UNIT = get_unit(2)
ASSIGNMENT = "[assignments.makemore]\nunits = [2]\n"
POLICY = "[late]\nper_day = 0.1\ncut_off_days = 5\n"
SETTINGS = f"{POLICY}{ASSIGNMENT}due = 2026-03-01T20:00:00-05:00\n"
ZONE = 'timezone = "America/New_York"\n'
ON_TIME, THREE_DAYS_LATE = "2026-03-01 12:00 UTC", "2026-03-04 12:00 UTC"
RIGHT, ONE_SHORT = build_module(2), build_module(2, stub_count=1)
MARKED = render_module(UNIT, lambda task: task.source)
WRONG_SMOOTH = render_module(UNIT, smooth="def smooth(counts, k):\n    return counts")
USES_HELPER = "import helpers\n" + RIGHT.replace("counts + k)", "counts + k * helpers.ONE)")
MOODLE_HEADER = (
    "Identifier,Full name,Status,Last modified (submission),Grade,Maximum Grade,"
    "Last modified (grade)\n"
)


def build_class(time, **students):
    """Return a class's files by path. A student has one module, or files by name."""
    files = {}
    for student, work in students.items():
        own_files = {"a.py": work} if isinstance(work, str) else work
        own_files = own_files | ({"timestamp.txt": time} if time else {})
        files |= {f"{student}/{name}": content for name, content in own_files.items()}
    return files


def build_worksheet(*rows):
    lines = (f'Participant {row[0]},{row[1]},{row[2]},"{row[3]}",,7,-\n' for row in rows)
    return MOODLE_HEADER + "".join(lines)


def write_hidden_checks(instructor, statement, *tasks):
    checks = [f'@task("{task}")\ndef test_{task}(student):\n    {statement}\n' for task in tasks]
    text = "\n".join(["from autograder.authoring import task", *checks])
    write_files(instructor.root, {"hidden/extra.py": text})


@pytest.fixture
def instructor(tmp_path):
    return Instructor.with_settings(tmp_path, 'late_penalty_by = "kit"\n' + ZONE + SETTINGS)


def test_ordinary_class_has_no_holds(instructor):
    instructor.grade_zip({"doejane_401_9001_a.py": RIGHT, "roeben_402_9002_a.py": WRONG_SMOOTH})
    instructor.grade_zip({"doejane_401_9003_a-1.py": RIGHT, "poecy_LATE_403_9004_a.py": RIGHT})
    moodle_files = {"Jo Doe_11_assignsubmission_file/a.py": RIGHT}
    instructor.grade_zip(moodle_files | {"Kim Roe_12_assignsubmission_file/a.py": RIGHT})
    instructor.export(
        build_worksheet(
            (11, "Jo Doe", "Submitted for grading", "Sunday, 1 March 2026, 7:59 PM"),
            (
                12,
                "Kim Roe",
                "Submitted for grading - 2 hours late",
                "Sunday, 1 March 2026, 10:00 PM",
            ),
        )
    )
    for student, time in [("ada", "2026-03-02 00:59:00.1 UTC"), ("bob", "2026-03-02 01:01:00")]:
        files = {"a.py": ONE_SHORT, "timestamp.txt": time}
        write_files(instructor.root / "submitted" / student / "makemore", files)
    instructor.run("grade")
    # Canvas gives no time for late work, which the policy needs.
    assert instructor.get_scores() == {
        **{"doejane_401": 7, "roeben_402": 6, "poecy_403": "held"},
        **{"Jo_Doe_11": 7, "Kim_Roe_12": 6.3, "ada": 6, "bob": 5.4},
    }


def test_no_time_matters_only_under_policy(tmp_path):
    instructor = Instructor.with_settings(tmp_path, SETTINGS.replace(POLICY, ""))
    instructor.grade(build_class(None, ada=RIGHT, bob=render_module(UNIT, render_task_stub)))
    assert instructor.get_scores() == {"ada": 7, "bob": 0}
    instructor.write_settings(SETTINGS)
    assert "0 to 7" in instructor.run("grade")
    assert instructor.get_scores() == {"ada": "held", "bob": 0}


def test_time_option(instructor, tmp_path):
    path = write_files(tmp_path, {"mail.py": RIGHT}) / "mail.py"
    instructor.run("grade", path, "--student", "+ada")
    instructor.grade(build_class(None, bob=RIGHT), "--time", "2026-03-02 20:01")
    assert instructor.get_scores() == {"ada": "held", "bob": 5.6}
    assert "clear time" in instructor.grade(
        build_class(None, cy=RIGHT), "--time", "9", refused=True
    )


def send_mail(instructor, student, text, *arguments):
    path = write_files(instructor.root.parent, {"mail.py": text}) / "mail.py"
    instructor.run("grade", path, "--student", student, *arguments)


def test_time_of_emailed_copy_leaves_lms_copy(instructor):
    instructor.grade_zip({"Jo_11_assignsubmission_file/a.py": RIGHT})
    instructor.grade_zip({"bob_LATE_402_9002_a.py": RIGHT})
    send_mail(instructor, "+ada_401", RIGHT)
    instructor.adjust(f"handed-in ada_401 {THREE_DAYS_LATE}")
    instructor.grade_zip({"ada_401_9001_a.py": RIGHT})
    for student in ("Jo_11", "bob_402"):
        send_mail(instructor, student, RIGHT, "--time", THREE_DAYS_LATE)
    row = 11, "Jo", "Submitted for grading", "Sunday, 1 March 2026, 9:00 AM"
    instructor.export(build_worksheet(row))
    assert instructor.get_scores() == {"ada_401": 7, "Jo_11": 7, "bob_402": "held"}
    instructor.adjust("handed-in bob_402 2026-03-02 09:00")
    assert instructor.get_scores()["bob_402"] == 6.3


def test_late_mark_orders_emailed_file(instructor):
    instructor.grade_zip({"ada_401_9001_a.py": WRONG_SMOOTH, "bob_LATE_402_9002_a.py": RIGHT})
    send_mail(instructor, "ada_401", RIGHT, "--time", THREE_DAYS_LATE)
    send_mail(instructor, "bob_402", WRONG_SMOOTH, "--time", ON_TIME)
    instructor.adjust("accept bob_402 --hold time")
    assert instructor.get_scores() == {"ada_401": 6.7, "bob_402": 6.9}


def test_canvas_group_under_two_ids(instructor):
    instructor.grade_zip({"red_401_9001_a.py": WRONG_SMOOTH, "roeben_403_9002_a.py": RIGHT})
    instructor.grade_zip({"red_402_9003_a.py": RIGHT, "roeben_404_9004_a.py": RIGHT})
    assert set(instructor.get_scores().values()) == {"held"}
    rows = "".join(
        f'"{name}",{400 + n},A,\n' for n, name in enumerate(["A", "B", *["Roe, Ben"] * 2], 1)
    )
    instructor.export(f"Student,ID,Section,makemore\nPoints Possible,,,7\n{rows}")
    instructor.adjust("same-as red_402 red_401")
    assert instructor.get_scores() == {"red_401": 7, "roeben_403": 7, "roeben_404": 7}


def test_zipped_class_keeps_timestamps(instructor):
    instructor.grade_zip(build_class(THREE_DAYS_LATE, ada=RIGHT, bob=ONE_SHORT))
    assert instructor.get_scores() == {"ada": 4.9, "bob": 4.2}


def test_extension_counts_calendar_days(tmp_path):
    settings = SETTINGS.replace("03-01T20:00:00-05", "10-30T20:00:00-04")
    instructor = Instructor.with_settings(tmp_path, settings)
    instructor.grade(build_class("2026-11-06 19:30 -05:00", ben=RIGHT))
    assert "timezone" in instructor.adjust("extension ben 7 days")
    assert instructor.get_scores() == {"ben": "held"}
    instructor.write_settings(ZONE + settings)
    instructor.run("grade")
    assert instructor.get_scores() == {"ben": 7}


def test_task_is_as_late_as_its_helper(instructor):
    wrong_helper = {"a.py": USES_HELPER, "helpers.py": "ONE = 2"}
    instructor.grade(build_class(ON_TIME, ada=USES_HELPER, bob=wrong_helper, cy=USES_HELPER))
    helper = {"helpers.py": "ONE = 1"}
    instructor.grade(
        build_class("2026-03-20 12:00 UTC", ada=helper)
        | build_class(THREE_DAYS_LATE, bob=helper, cy=helper)
    )
    assert instructor.get_scores() == {"ada": 6, "bob": 6.7, "cy": 6.7}


def test_missing_package_stays_held_after_cut_off(instructor):
    needs_package = RIGHT.replace("counts + k)", "counts + __import__('fancy_bar').k)")
    instructor.grade(build_class(ON_TIME, ada=needs_package))
    instructor.grade(build_class("2026-03-20 12:00 UTC", ada=RIGHT))
    assert instructor.get_scores() == {"ada": "held"}


def test_resubmitted_function_keeps_other_tasks(instructor):
    instructor.grade(build_class("2026-02-27 12:00 UTC", ada=WRONG_SMOOTH))
    assert instructor.get_scores() == {"ada": 6}
    instructor.grade(build_class(ON_TIME, ada=render_reference(UNIT.get_task("smooth"))))
    assert instructor.get_scores() == {"ada": 7}


@pytest.mark.parametrize(("older_day", "expected"), [(2, 7), (5, "held")])
def test_older_moodle_download_imported_second(tmp_path, older_day, expected):
    instructor = Instructor.with_settings(tmp_path, ASSIGNMENT)
    for text, day in [(RIGHT, 5), (WRONG_SMOOTH, older_day)]:
        files = {"Jo Doe_11_assignsubmission_file/a.py": text}
        instructor.grade_zip(files, member_time=(2026, 3, day, 9, 0, 0))
    assert instructor.get_scores() == {"Jo_Doe_11": expected}


def test_moodle_draft_reopening_and_extension(instructor):
    names = {11: "Jo", 12: "Kim", 13: "Lee"}
    instructor.grade_zip({f"{names[n]}_{n}_assignsubmission_file/a.py": RIGHT for n in names})
    instructor.adjust("extension Lee_13 2 days")
    draft = 11, "Jo", "Draft (not submitted) - Assignment is overdue by: 10 days", "-"
    # Moodle counts from the end of the same extension.
    extended = 13, "Lee", "Submitted for grading - 3 hours late", "Tuesday, 3 March 2026, 11:00 PM"
    on_time = 12, "Kim", "Submitted for grading", "Sunday, 1 March 2026, 9:00 AM"
    reopened = 12, "Kim", "Reopened - 9 days late", "Tuesday, 10 March 2026, 8:00 PM"
    for row in (on_time, reopened):
        instructor.export(build_worksheet(draft, row, extended))
        assert instructor.get_scores() == {"Jo_11": "held", "Kim_12": 7, "Lee_13": 6.3}


def test_work_that_cannot_be_evaluated(instructor):
    pictures = {f"{index}.png": b"\x89PNG" for index in range(250)}
    held = {
        "pdf": {"work.pdf": b"%PDF-1.7"},
        "picture": {"work.png": b"\x89PNG"},
        "empty": "",
        "other_unit": build_module(3),
        "word": {"work.zip": build_zip(pictures | {"work.docx": build_zip({"a.xml": b""})})},
        "marked": {"Solutions/a.py": MARKED},
    }
    graded = {
        "blank": render_module(UNIT, render_task_stub),
        "figure": {"a.py": RIGHT, "plot.png": b"\x89PNG"},
        "copy_beside": {"a.py": WRONG_SMOOTH, "Solutions/a.py": MARKED},
        "renamed_copy": {"a.py": WRONG_SMOOTH, f"{UNIT.name}.py": MARKED},
    }
    instructor.grade(build_class(ON_TIME, **held, **graded))
    expected = {"blank": 0, "figure": 7, "copy_beside": 6, "renamed_copy": 6}
    assert instructor.get_scores() == dict.fromkeys(held, "held") | expected


def test_timestamp_is_no_unread_file(instructor):
    files = {"notes.ipynb": build_notebook("x = 1"), "timestamp.txt": ON_TIME}
    write_files(instructor.root / "submitted/ada/makemore", files)
    assert "timestamp.txt" not in instructor.run("grade")


def test_written_answer_is_held_until_marked(tmp_path):
    instructor = Instructor.with_settings(tmp_path, "[assignments.makemore]\nunits = [30]\n")
    write_files(instructor.root, build_unit_files(DOUBLE + QUESTIONS, CHECKS))
    blank = render_stub_module(Course(instructor.root).get_assignment(None).units[0])
    blank += f"\n# %%\n{ANSWER}"
    files = build_class(
        None,
        ada=blank.replace(ANSWER_PLACEHOLDER, "It adds.", 1),
        bob={"a.py": blank, "answers.pdf": b"%PDF-1.7"},
        cy={"a.py": blank, "answers.txt": "It adds."},
    )
    instructor.grade(files)
    assert set(instructor.get_scores().values()) == {"held"}
    instructor.adjust("accept all")
    assert instructor.get_scores()["ada"] == "held"
    (command,) = find_commands(makemore("grade", cwd=instructor.root).stdout)
    makemore(*command, cwd=instructor.root)
    assert instructor.get_scores() == {"ada": 5, "bob": 2, "cy": 2}


def test_manual_points_and_new_maximum(instructor):
    instructor.grade(build_class(ON_TIME, ben=WRONG_SMOOTH))
    assert "outside 0 to 7" in instructor.adjust("score ben total 65", refused=True)
    instructor.adjust("score ben smooth 1")
    instructor.write_settings(ZONE + SETTINGS + "points = { smooth = 4 }\n")
    assert "7 to 10" in instructor.run("grade")
    assert instructor.get_scores() == {"ben": "held"}


def test_clone_lacks_submission_of_override(instructor, tmp_path):
    first = build_class(ON_TIME, ada=build_module(2, stub_count=3))
    instructor.grade(first)
    instructor.grade(build_class(None, ada=RIGHT))
    instructor.adjust("handed-in ada 2026-03-02 12:00")
    clone = Instructor.with_settings(tmp_path / "assistant", ZONE + SETTINGS)
    clone.grade(first)
    clone.overrides_path.write_text(instructor.overrides_path.read_text())
    assert "has not imported" in clone.run("adjust")
    assert clone.get_scores() == {"ada": "held"}


def test_changed_scores_are_listed(instructor):
    instructor.grade(build_class(ON_TIME, ada=RIGHT, bob=ONE_SHORT.replace("+ k", "+ 1")))
    write_hidden_checks(instructor, "assert False", "row_totals")
    output = instructor.run("grade")
    assert re.search(r"ada.*? \(was 7 / 7\): changed checks.*row_totals 1 to 0", output), output
    assert "changed checks" in instructor.run("show", "ada")


def test_mistaken_commands_name_cause(instructor):
    instructor.grade(build_class(THREE_DAYS_LATE, ben=RIGHT))
    assert "change `due`" in instructor.adjust("extension all 1 day", refused=True)
    instructor.adjust("extension ben 1 day")
    assert "give the new total" in instructor.adjust("extension ben 1 day", refused=True)
    instructor.write_settings(ZONE + SETTINGS + "[assignments.later]\nunits = [20]\n")
    instructor.run("grade", "--assignment", "makemore")
    assert "20" in instructor.run("grade", "--assignment", "later", refused=True)
    instructor.write_settings(ZONE + SETTINGS.replace("makemore", "hw1"))
    assert "renamed" in instructor.run("show", "ben", refused=True)


def test_acceptance_covers_only_shown_holds(instructor):
    instructor.grade(build_class(ON_TIME, ada=USES_HELPER) | build_class(None, bob=RIGHT))
    instructor.adjust("accept all --hold unevaluated")
    assert instructor.get_scores() == {"ada": 6, "bob": "held"}
    more_tasks = USES_HELPER.replace("keepdim=True", "keepdim=helpers.YES")
    instructor.grade(build_class("2026-03-01 13:00 UTC", ada=more_tasks, cy=USES_HELPER))
    assert set(instructor.get_scores().values()) == {"held"}


def test_acceptance_excludes_further_faults(instructor):
    instructor.grade(build_class(ON_TIME, ada=RIGHT))
    write_hidden_checks(instructor, "1 / 0", "smooth")
    (command,) = find_commands(makemore("grade", cwd=instructor.root, expect=1).stdout)
    makemore(*command, cwd=instructor.root)
    assert instructor.get_scores() == {"ada": 6}
    write_hidden_checks(instructor, "1 / 0", "smooth", "broadcast_shape")
    makemore("grade", cwd=instructor.root, expect=1)
    assert instructor.get_scores() == {"ada": "held"}


def test_new_work_is_held_until_graded(instructor):
    first = build_class(ON_TIME, **{"ada/makemore": WRONG_SMOOTH})
    write_files(instructor.root / "submitted", first)
    instructor.run("grade")
    later = build_class("2026-03-01 13:00 UTC", **{"ada/makemore": RIGHT, "bob/makemore": RIGHT})
    write_files(instructor.root / "submitted", later)
    run_command("nbgrader", "autograde", "makemore", "--student", "bob", cwd=instructor.root)
    assert instructor.get_scores() == {"ada": "held", "bob": 7}
    (command,) = read_report_commands(instructor)
    run_in_process(*command)
    assert instructor.get_scores() == {"ada": 7, "bob": 7}


def read_report_commands(instructor):
    report = (instructor.root / "results/makemore/report.html").read_text()
    texts = re.findall(r"<(?:pre|code)[^>]*>makemore ([^<]*--course[^<]*)<", report)
    return [shlex.split(html.unescape(text)) for text in texts]


def create_hold(instructor, kind):
    on_time = build_class(ON_TIME, ada=WRONG_SMOOTH)
    match kind:
        case HoldKind.IDENTITY:
            instructor.grade({"cs_229_2026_red_4021_99917_m.py": RIGHT})
        case HoldKind.ORDER:
            for text in (RIGHT, WRONG_SMOOTH):
                instructor.grade(build_class("2026-02-01", ada=text))
        case HoldKind.TIME:
            instructor.grade(build_class(None, **{"O'Neil $x": RIGHT, "bob": RIGHT}))
        case HoldKind.UNEVALUATED:
            instructor.grade(build_class(ON_TIME, ada=USES_HELPER))
        case HoldKind.TIMEZONE:
            instructor.write_settings(SETTINGS.replace("03-01T20:00:00-05", "10-30T20:00:00-04"))
            instructor.grade(build_class("2026-11-01 19:30 -05:00", ada=RIGHT))
        case _:
            instructor.grade(on_time)
    lines = {
        HoldKind.CONFLICT: ["score ada makemore smooth 1", "score ada makemore smooth 0.5"],
        HoldKind.MISSING_SUBMISSION: [f"handed-in ada makemore {ON_TIME} @0123abcd"],
        HoldKind.OUTDATED_OVERRIDE: ["extra ada makemore smooth 1 @earlier"],
    }
    with instructor.overrides_path.open("a") as stream:
        stream.writelines(f"{line} # agreed\n" for line in lines.get(kind, []))


@pytest.mark.parametrize("source", ["terminal", "report"])
@pytest.mark.parametrize(
    "kind", sorted(set(HoldKind) - {HoldKind.NOT_GRADED, HoldKind.GRADER_FAULT, HoldKind.UNMARKED})
)
def test_printed_commands_settle_hold(tmp_path, kind, source):
    instructor = Instructor.with_settings(tmp_path / "Ada's term", ZONE + SETTINGS)
    create_hold(instructor, kind)
    settings = (instructor.root / "course.toml").read_text()
    instructor.write_settings(settings + "[assignments.other]\nunits = [3]\n")
    output = makemore("grade", "--assignment", "makemore", cwd=instructor.root).stdout
    assert set(instructor.get_scores().values()) == {"held"}
    commands = find_commands(output)
    assert [each[:2] for each in read_report_commands(instructor)] == [c[:2] for c in commands]
    assert kind in commands[-1]
    # The report's commands run from anywhere.
    for command in read_report_commands(instructor) if source == "report" else commands:
        if "times" in command:
            path = instructor.root / "results/makemore/times.csv"
            path.write_text(re.sub(r"(?m)^bob,.*$", r"\g<0>2026-03-02 09:00", path.read_text()))
        makemore(*command, cwd=tmp_path if source == "report" else instructor.root)
    assert {row["state"] for row in read_grades(instructor.root).values()} == {"graded"}
    assert instructor.get_scores().get("bob", 6.3) == 6.3
