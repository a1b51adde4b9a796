"""Classes in every layout. All names, ids and files here are made up."""

import io
import os
import sys
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.common.errors import KitError
from autograder.lms import entries
from autograder.lms.downloads import open_download
from autograder.lms.persons import Person
from tests.support import build_tar

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def build_zip(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as output:
        for name, data in members.items():
            output.writestr(name, data)
    return buffer.getvalue()


def write_class_zip(directory, members):
    path = directory / "class.zip"
    path.write_bytes(members if isinstance(members, bytes) else build_zip(members))
    return path


def write_directory(directory, members):
    for name, data in members.items():
        path = directory / "class" / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(data)
    return directory / "class"


@pytest.fixture(params=[write_class_zip, write_directory])
def write_download(request, tmp_path):
    return lambda members: request.param(tmp_path, members)


def load_download(path):
    """The submissions and their files by id, and the reasons for unassigned files by path."""
    with open_download(path, "hw1", ["hw0", "hw1"]) as download:
        metadata = {each.metadata.person.id: each.metadata for each in download.submissions}
        files = {each.metadata.person.id: each.read_files() for each in download.submissions}
    return metadata, files, {each.path: each.reason for each in download.unassigned_files}


def load_contents(path):
    return {student: files.contents for student, files in load_download(path)[1].items()}


@pytest.mark.parametrize("wrapper", ["", "submissions/", "Downloads/submissions (1)/"])
def test_canvas_download(write_download, wrapper):
    members = {
        "doejane_LATE_4021_99817_mlp-1.py": b"1",
        "doejane_LATE_4021_99818_notes.pdf": b"2",
        "doejane_4022_99819_run_123_456_x.py": b"3",
        "núñez_josé_late_4023_99820_w.zip": build_zip({"a/m.py": "4", "__MACOSX/._m.py": ""}),
        "roe_4024_link.html": b"5",
        "stray.py": b"6",
    }
    members = {wrapper + name: data for name, data in members.items()}
    submissions, files, unassigned = load_download(
        write_download({**members, "__MACOSX/._x.py": b""})
    )
    assert [(each.person, each.is_marked_late) for each in submissions.values()] == [
        (Person("doejane_4021", "doejane", "canvas", "4021"), True),
        (Person("doejane_4022", "doejane", "canvas", "4022"), False),
        (Person("núñez_josé_4023", "núñez_josé", "canvas", "4023"), True),
        (Person("roe_4024", "roe", "canvas", "4024"), False),
    ]
    assert [each.contents for each in files.values()] == [
        {"mlp-1.py": b"1"},
        {"run_123_456_x.py": b"3"},
        {"w.zip/a/m.py": b"4"},
        {},
    ]
    assert [each.path for each in files["doejane_4021"].skipped] == ["notes.pdf"]
    assert "link entry" in files["roe_4024"].skipped[0].reason
    assert set(unassigned) == {"__MACOSX", wrapper + "stray.py"}


@pytest.mark.parametrize("wrapper", ["", "LM101-hw1-77/", "a/b/LM101-hw1-77/"])
def test_moodle_download(write_download, wrapper):
    members = {
        "Jane Doe_11_assignsubmission_file/src/m.py": b"1",
        "Jane Doe_11_assignsubmission_file/.ipynb_checkpoints/m.py": b"old",
        "Jane Doe_11_assignsubmission_onlinetext/onlinetext.html": b"",
        "Jane Doe_12_assignsubmission_file_/m.py": b"2",
        "Zoë O'Roe_13_assignsubmission_file_a_1_2_m.py": b"3",
        "Default team_assignsubmission_file/m.py": b"4",
        ". Mononym_14_assignsubmission_file/m.py": b"5",
    }
    submissions, files, unassigned = load_download(
        write_download({wrapper + n: d for n, d in members.items()})
    )
    assert {
        (s.person.name, s.person.lms_id): files[i].contents for i, s in submissions.items()
    } == {
        ("Jane Doe", "11"): {"src/m.py": b"1"},
        ("Jane Doe", "12"): {"m.py": b"2"},
        ("Zoë O'Roe", "13"): {"a_1_2_m.py": b"3"},
        ("Default team", ""): {"m.py": b"4"},
        (". Mononym", "14"): {"m.py": b"5"},
    }
    assert len(files["Jane_Doe_11"].skipped) == 2
    assert unassigned == {}


def test_decomposed_accents(tmp_path):
    name = unicodedata.normalize("NFD", "josé").encode()
    placeholder = "x" * len(name)  # zipfile would flag a non-ASCII name as UTF-8
    data = build_zip({f"{placeholder}_401_9001_m.py": "1"}).replace(placeholder.encode(), name)
    assert load_contents(write_class_zip(tmp_path, data)) == {"josé_401": {"m.py": b"1"}}


def test_directory_or_zip_for_each_student(write_download):
    path = write_download(
        {
            "ada/exercises/m.py": b"1",
            "ben.zip": build_zip({"m.py": "2"}),
            "bo.tar.gz": build_tar({"m.py": "5"}),
            "cy/": b"",
            "dee_2026_1_a/m.py": b"3",
            "roster_2026_01_v2.txt": b"",
        }
    )
    assert load_contents(path) == {
        "ada": {"exercises/m.py": b"1"},
        "ben": {"ben.zip/m.py": b"2"},
        "bo": {"bo.tar.gz/m.py": b"5"},
        "cy": {},
        "dee_2026_1_a": {"m.py": b"3"},
    }
    assert load_download(path)[2] == {"roster_2026_01_v2.txt": "not in any student's directory"}


@pytest.mark.parametrize("file", ["m.py", "exercises/m.py", "work/m.py"])
def test_single_student(write_download, file):
    assert load_contents(write_download({f"ada/{file}": b"1"})) == {"ada": {file: b"1"}}


def test_numbered_files_are_no_download(write_download):
    members = {"ada/m.py": b"1", "ada/model_10_200_a.pt": b"", "ada/loss_20_300_b.png": b""}
    assert load_contents(write_download(members)) == {"ada": {"m.py": b"1"}}


def test_wrapper_directory(tmp_path):
    members = {"all/ada/m.py": b"1", "all/ben/m.py": b"2"}
    assert load_contents(write_class_zip(tmp_path, members)) == {
        "ada": {"m.py": b"1"},
        "ben": {"m.py": b"2"},
    }
    with pytest.raises(KitError, match="one student or a class"):
        load_download(write_directory(tmp_path, members))


def test_nested_wrappers_beside_sheet(tmp_path):
    members = {"a/all/ada/m.py": b"1", "a/all/ben/m.py": b"2", "a/grades.csv": b""}
    assert load_contents(write_class_zip(tmp_path, members)) == {
        "ada": {"m.py": b"1"},
        "ben": {"m.py": b"2"},
    }


@pytest.mark.parametrize("classmates", [0, 1, 5])
def test_students_are_parsed_independently(write_download, classmates):
    members = {"ada/work/m.py": b"1", "ben/hw1/notes.py": b"2", "ben/mine/m.py": b"3"}
    found = load_contents(
        write_download(members | {f"s{n}/hw1/m.py": b"4" for n in range(classmates)})
    )
    assert found["ada"] == {"work/m.py": b"1"}
    assert found["ben"] == {"hw1/notes.py": b"2", "mine/m.py": b"3"}


def test_nested_download_is_skipped(write_download):
    download = build_zip({"doe_401_9001_m.py": "1", "roe_402_9002_m.py": "2"})
    with pytest.raises(KitError, match="a whole LMS download"):
        load_download(write_download({"submissions.zip": download}))


def test_nbgrader_layout(tmp_path):
    members = {
        "ada/hw1/m.py": b"1",
        "ada/hw1/timestamp.txt": b"2026-01-02 10:00:00 UTC\n",
        "ada/hw0/m.py": b"old",
        "ben/hw0/m.py": b"old",
    }
    submissions, files, unassigned = load_download(write_directory(tmp_path, members))
    assert list(submissions) == ["ada"]
    assert submissions["ada"].timestamp == "2026-01-02 10:00:00 UTC"
    assert files["ada"].contents == {"m.py": b"1"}
    assert "hw0" in [each.path for each in files["ada"].skipped]
    assert unassigned == {"ben": "has no directory for the assignment 'hw1'"}


@pytest.mark.parametrize(
    ("make", "members", "expected"),
    [
        (write_directory, {"ada/timestamp.txt": b"noon"}, "noon"),
        (write_directory, {"ada/timestamp.txt": b"x" * 2000}, None),
        (write_class_zip, {"ada/timestamp.txt": b"noon"}, "noon"),
        (write_directory, {"ada.zip": build_zip({"timestamp.txt": "noon"})}, None),
        (write_class_zip, {"ada.zip": build_zip({"timestamp.txt": "noon"})}, None),
        (write_directory, {"Ada_1_assignsubmission_file/timestamp.txt": b"noon"}, None),
        (write_directory, {"ada_401_9001_timestamp.txt": b"noon"}, None),
    ],
)
def test_timestamp_sources(tmp_path, make, members, expected):
    assert [each.timestamp for each in load_download(make(tmp_path, members))[0].values()] == [
        expected
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_and_pipes_are_not_opened(tmp_path):
    secret = write_directory(tmp_path / "elsewhere", {"m.py": b"secret"})
    path = write_directory(tmp_path, {"ada/": b"", "cy/": b""})
    (path / "ben").symlink_to(secret)
    (path / "ada/hw1").symlink_to(secret)
    (path / "ada/timestamp.txt").symlink_to(secret / "m.py")
    os.mkfifo(path / "cy/timestamp.txt")
    submissions, files, unassigned = load_download(path)
    assert [each.timestamp for each in submissions.values()] == [None, None]
    assert files["ada"].contents == {}
    assert ["link" in each.reason for each in files["ada"].skipped] == [True, True]
    assert "link" in unassigned["ben"]


def test_files_are_read_lazily(tmp_path):
    path = write_directory(tmp_path, {"ada/m.py": b"before"})
    with open_download(path, "hw1") as download:
        (path / "ada/m.py").write_bytes(b"after")
        assert download.submissions[0].read_files().contents == {"m.py": b"after"}


@pytest.mark.parametrize(
    "members",
    [
        {"m.py": b"", "hw1.ipynb": b""},
        {"m.py": b"", "data/names.txt": b""},
        {"exercises/m.py": b"", "data/names.txt": b""},
        {".DS_Store": b""},
    ],
)
def test_no_students(write_download, members):
    with pytest.raises(KitError, match="one subdirectory or zip for each student"):
        load_download(write_download(members))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (build_zip({"ada/../../m.py": ""}), "leads outside"),
        (build_zip({"/ada/m.py": ""}), "leads outside"),
        (build_zip({"C:\\ada\\m.py": ""}), "leads outside"),
        (build_zip({"ada/m.py": ""})[:-10], "damaged"),
        (build_zip({"ada/m.py": ""}, zipfile.ZIP_BZIP2), "compression"),
        (build_zip({}), "No students"),
    ],
    ids=["parent", "absolute", "drive", "cut short", "bzip2", "empty"],
)
def test_refused_archives(tmp_path, data, message):
    with pytest.raises(KitError, match=message):
        load_download(write_class_zip(tmp_path, data))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("file_size", 31 * entries.GB, "limit of 30 GB"), ("flag_bits", 1, "password")],
)
def test_zip_listing_limits(tmp_path, field, value, message):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as output:
        output.writestr("ada/m.py", "")
        setattr(output.infolist()[0], field, value)
    with pytest.raises(KitError, match=message):
        load_download(tmp_path / "class.zip")


def test_too_many_members(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MAX_MEMBERS", 1)
    with pytest.raises(KitError, match="2 members, past the limit of 1"):
        load_download(write_class_zip(tmp_path, {"ada/m.py": "", "ben/m.py": ""}))


def test_missing_path(tmp_path):
    with pytest.raises(KitError, match="does not exist"):
        load_download(tmp_path / "absent.zip")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


FRAGMENTS = ["_", "/", "7", "_401_9001_", "_LATE", "anon_", "_assignsubmission_file", ".py", "."]
names = st.lists(st.sampled_from([*FRAGMENTS, ".zip", "hw1"]) | st.text(max_size=3), min_size=1)


@quick
@given(st.lists(names.map("".join).filter(lambda name: name[:1] > "\0"), max_size=5))
def test_file_has_at_most_one_student(scratch, names):
    members = {name: str(number) for number, name in enumerate(names)}
    try:
        found = load_contents(write_class_zip(scratch, members))
    except KitError as error:
        assert "class.zip" in str(error)
    else:
        taken = [data for files in found.values() for data in files.values()]
        assert len(taken) == len(set(taken))


@quick
@given(st.integers(0, 250), st.integers(0, 8), st.binary(max_size=8))
def test_damaged_zip(scratch, start, removed, inserted):
    good = build_zip({zipfile.ZipInfo(f"doe_40{n}_900{n}_m.py"): "work" for n in (1, 2)})
    try:
        found = load_contents(
            write_class_zip(scratch, good[:start] + inserted + good[start + removed :])
        )
    except KitError as error:
        assert "class.zip" in str(error)
    else:
        assert all(b"work".startswith(data) for each in found.values() for data in each.values())


student_names = st.text("aé_1", max_size=8)


@quick
@given(st.lists(student_names, min_size=1, max_size=6), st.booleans())
def test_students_never_merge(scratch, people, moodle):
    people = ["doe", *people]  # Only a classmate's plain name can settle one like team_111.
    pattern = "{}_{}_assignsubmission_file/m.py" if moodle else "{}_{}_998170_m.py"
    members = {pattern.format(name, 4000 + n): str(n) for n, name in enumerate(people)}
    found = load_contents(write_class_zip(scratch, members))
    assert sorted(list(files.values()) for files in found.values()) == [
        [str(n).encode()] for n in range(len(people))
    ]


def test_blackboard_download(write_download):
    prefix = "hw_1_{}_attempt_2030-01-30-20-{}-10"
    members = {
        prefix.format("20301234", 30) + "_m.py": b"1",
        prefix.format("20301234", 30) + ".txt": b"receipt",
        prefix.format("20301234", 45) + "_m_2.py": b"2",
        prefix.format("20305678", 31) + "_m.py": b"3",
        prefix.format("j_doe", 32) + ".txt": b"typed answer",
    }
    with open_download(write_download(members), "hw1") as download:
        submissions = [(each.metadata, each.read_files()) for each in download.submissions]
    assert [(m.person.id, m.timestamp, files.contents) for m, files in submissions] == [
        ("20301234", "2030-01-30 20:30:10", {"m.py": b"1"}),
        ("20301234", "2030-01-30 20:45:10", {"m_2.py": b"2"}),
        ("20305678", "2030-01-30 20:31:10", {"m.py": b"3"}),
        ("j_doe", "2030-01-30 20:32:10", {}),
    ]
    assert [len(files.skipped) for _, files in submissions] == [0, 0, 0, 1]
    assert not any(metadata.is_ambiguous for metadata, _ in submissions)


def test_single_blackboard_name_is_ambiguous(write_download):
    members = {"hw_1_j_doe_attempt_2030-01-30-20-30-10_m.py": b"1"}
    (metadata,) = load_download(write_download(members))[0].values()
    assert metadata.is_ambiguous
