"""A student's own data files, in every interface."""

import zipfile
from dataclasses import replace

import pytest

from autograder.common.storage import build_zip
from autograder.course.archives import store_submission
from autograder.curriculum.catalog import load_builtin_units
from autograder.lms.metadata import SubmissionMetadata
from autograder.lms.persons import Person
from autograder.results import ResultRecord
from autograder.submission.files import (
    MAX_PROGRAM_DATA_BYTES,
    NOT_CODE_REASON,
    SkippedFile,
    SubmissionFiles,
)
from autograder.submission.merging import MergedSubmissions
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import read_workspace
from tests.judging import build_files, parse_files
from tests.support import (
    build_notebook,
    build_tar,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_grades,
    read_record,
    render_module,
    write_files,
)

UNIT = get_unit(2)
ADA = SubmissionMetadata(Person("ada", "Ada"))


def render_reader(path_expression):
    smooth = f"def smooth(counts, k):\n    with open({path_expression}) as file:\n"
    smooth += "        return normalize_rows(counts + k * int(file.read()))"
    return render_module(UNIT, smooth=smooth)


READER = render_reader("'scale.json'")


def get_data_files(attempts):
    return attempts["smooth"].candidates[0].program.data_files


def build_files_without_data():
    """Return `READER` as a release that kept no data files stored it."""
    skipped = [SkippedFile("scale.json", NOT_CODE_REASON, serious=False)]
    return SubmissionFiles({"a.py": READER.encode()}, skipped)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("files", "expected_path"),
    [
        ({"a.py": READER, "scale.json": "1", "unnamed.json": "2"}, "scale.json"),
        ({"scale.json": "1", "z.ipynb": build_notebook(READER)}, "scale.json"),
        ({"w.tgz": build_tar({"w/scale.json": "1", "w/z.py": READER})}, "scale.json"),
        ({"w.zip": build_zip({"scale.json": "1", "exercises/a.py": READER})}, "scale.json"),
        ({"w/a.py": READER, "w/scale.json": "1", "old/scale.json": "2"}, "scale.json"),
        ({"a.py": READER, "Scale-1.json": "1"}, "scale.json"),
        ({"a.py": render_reader("'b/k.csv'"), "a/k.csv": "2", "b/k.csv": "1"}, "b/k.csv"),
        ({"a.py": render_reader("Path('b') / 'k.csv'"), "b/k.csv": "1"}, "b/k.csv"),
        ({"a.ipynb": build_notebook(render_reader('"é.csv"')), "é.csv": "1"}, "é.csv"),
    ],
)
def test_named_file_is_selected(files, expected_path):
    attempts = parse_files(files).find_attempts(UNIT)
    assert get_data_files(attempts) == {expected_path: b"1"}
    assert attempts["smooth"].unread_files == []
    assert attempts["row_totals"].candidates[0].program.data_files == {}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("expression", "files", "reason"),
    [
        ("'k.csv'", {"k.csv": bytes(MAX_PROGRAM_DATA_BYTES + 1)}, "6 MB"),
        ("'k.csv' or 'j.csv'", dict.fromkeys(["k.csv", "j.csv"], bytes(4 * 2**20)), "6 MB"),
        ("f'{k}.csv'", {"1.csv": "1"}, "not kept"),
        ("NAME + '.csv'", {"1.csv": "1"}, "not kept"),
        ("'vocabulary'", {"vocabulary": "1"}, "not kept"),
        ("'data.zip'", {"data.zip": build_zip({"k.csv": "1"})}, "not kept"),
    ],
)
def test_unavailable_file_holds_task(expression, files, reason):
    attempts = parse_files({"a.py": render_reader(expression), **files}).find_attempts(UNIT)
    assert [name for name, attempt in attempts.items() if attempt.unread_files] == ["smooth"]
    assert reason in attempts["smooth"].unread_files[0].reason


@pytest.mark.quick
@pytest.mark.parametrize("name", ["names.txt", "table.csv"])
def test_provided_file_is_not_overridden(name):
    unit = replace(UNIT)
    vars(unit)["data"] = {"table.csv": b"1"}
    attempts = parse_files({"a.py": render_reader(repr(name)), name: "2"}).find_attempts(unit)
    assert (get_data_files(attempts), attempts["smooth"].unread_files) == ({}, [])


@pytest.mark.quick
def test_resubmission_uses_earlier_data():
    submissions = [build_files({"b.py": READER}), build_files({"a.py": READER, "scale.json": "1"})]
    merged = MergedSubmissions(submissions, load_builtin_units(), [UNIT])
    assert get_data_files(merged.merge_attempts(UNIT)) == {"scale.json": b"1"}


@pytest.mark.quick
@pytest.mark.parametrize("timestamp", [None, "2030-01-01 10:00:00 UTC"])
def test_reimport_matches_archive_without_data(tmp_path, timestamp):
    metadata = SubmissionMetadata(ADA.person, timestamp=timestamp)
    old_archive = store_submission(tmp_path, metadata, build_files_without_data(), [])
    old_bytes = old_archive.path.read_bytes()
    files = build_files({"a.py": READER, "scale.json": "1"})
    assert store_submission(tmp_path, metadata, files, [old_archive]).id == old_archive.id
    assert [path.read_bytes() for path in tmp_path.glob("*/*.zip")] == [old_bytes]
    attempts = ParsedSubmission(old_archive.read_files(), [UNIT]).find_attempts(UNIT)
    assert "not kept" in attempts["smooth"].unread_files[0].reason


@pytest.mark.quick
def test_only_named_data_changes_submission_id(tmp_path):
    archives = []
    for data in [{}, {"other.json": "1"}, {"scale.json": "1"}, {"scale.json": "2"}]:
        files = build_files({"a.py": READER, **data})
        archives.append(store_submission(tmp_path, ADA, files, archives))
    ids = [archive.id for archive in archives]
    assert ids[0] == ids[1] and len(set(ids)) == 3


@pytest.mark.quick
@pytest.mark.parametrize("link_path", ["exercises/scale.json", "scale.json"])
@pytest.mark.parametrize(("target", "is_read"), [("work/real.txt", True), ("secret.txt", False)])
def test_link_must_stay_in_workspace(tmp_path, link_path, target, is_read):
    write_files(tmp_path, {"work/exercises/a.py": READER, target: "1"})
    (tmp_path / "work" / link_path).symlink_to(tmp_path / target)
    assert ("scale.json" in read_workspace(tmp_path / "work/exercises").contents) == is_read


@pytest.mark.quick
def test_workspace_search_finds_file_in_large_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.submission.workspaces.MAX_ENTRIES_PER_DIRECTORY", 5)
    write_files(tmp_path, {f"data/{number}.csv": "2" for number in range(30)})
    write_files(tmp_path, {"exercises/a.py": READER, "data/scale.json": "1"})
    assert list(read_workspace(tmp_path / "exercises").contents) == ["a.py", "data/scale.json"]


@pytest.mark.parametrize(
    ("data_path", "opened_path"),
    [("exercises/scale.json", "scale.json"), ("data/scale.csv", "../data/scale.csv")],
)
def test_check_submit_and_grade(tmp_path, data_path, opened_path):
    workspace = tmp_path / "workspace"
    code = render_reader(repr(opened_path))
    write_files(workspace, {f"exercises/{UNIT.name}.py": code, data_path: "1"})
    output = makemore("check", "--json", "2", cwd=workspace).stdout
    assert all(result.passed for result in ResultRecord.from_json(output).tasks)
    package = tmp_path / "class/ada.zip"
    output = makemore("submit", "2", "--out", package, cwd=workspace).stdout
    assert "Expect 7 of 7 points" in collapse_whitespace(output)
    with zipfile.ZipFile(package) as archive:
        assert set(archive.namelist()) == {f"{UNIT.name}.py", data_path.removeprefix("exercises/")}
    large_data = "1".ljust(MAX_PROGRAM_DATA_BYTES + 1)
    write_files(tmp_path / "class/ben", {"a.py": READER, "scale.json": large_data})
    write_files(tmp_path / "class/cy", {"a.py": READER, "scale.json": large_data[:-1]})
    course = create_course(tmp_path / "course", [2])
    for _ in range(2):
        makemore("grade", tmp_path / "class", "--course", course)
        scores = {student: row["score"] for student, row in read_grades(course).items()}
        assert scores == {"ada": "7", "ben": "", "cy": "7"}
        assert len(list(course.glob("originals/makemore/*/*.zip"))) == 3
    assert "scale.json" in read_record(course, "ben").tasks[-1].held
