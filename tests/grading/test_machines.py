"""One score on any machine, or else no score: accelerators, packages and a torch that is broken."""

import json
import sys
import sysconfig
import zipfile

import pytest
from nbgrader.api import Gradebook

from autograder.common.storage import build_zip
from tests.bundles.environments import Environment
from tests.support import (
    REPO,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    prepend_to_reference,
    read_csv_rows,
    read_grades,
    read_record,
    render_module,
    render_notebook,
    run_command,
    run_watch,
    write_files,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grades in the sandbox")

UNIT = get_unit(2)
TOTAL = sum(task.points for task in UNIT.tasks)
# torch then sees a device, as it does beside a GPU or on any Apple-silicon Mac.
FAKE_DEVICE = (
    "import torch.utils.backend_registration as b; b._setup_privateuseone_for_python_backend()"
)
BROKEN_OPTIMIZER = "import torch; torch.optim.SGD.step = lambda *_: None"


def create_python(directory, start_up=""):
    """Create a Python that has this one's packages too, and that first runs `start_up`."""
    environment = Environment.create(directory)
    lines = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n{start_up}\n"
    write_files(environment.site_packages, {"machine.pth": lines})
    return (directory / "bin/python", "-m", "autograder"), environment.site_packages


def prepend_to_task(line, task):
    return prepend_to_reference(line.replace("; ", "\n"), UNIT.get_task(task))


def test_grade_and_watch_beside_accelerator(tmp_path):
    command, _ = create_python(tmp_path / "python", FAKE_DEVICE)
    forks_badly = (
        "import os, torch\nstep = lambda: torch.ones(1, requires_grad=True).sum().backward()\n"
        "step()\nif os.fork() == 0: step()\nelse: os.wait()"
    )
    assert "Autograd and Fork" in run_command(command[0], "-c", forks_badly).stderr.replace(
        "-", " "
    )
    on_any_device = (
        "DEVICE = torch.accelerator.current_accelerator() or 'cpu'\n"
        "def softmax(logits):\n    counts = logits.to(DEVICE).exp()\n"
        "    return counts / counts.sum(-1, keepdim=True)"
    )
    files = {
        "a.py": render_module(get_unit(4), softmax=on_any_device),
        "b.py": render_module(get_unit(7)),
    }
    home, course = write_files(tmp_path / "class/ada", files), create_course(tmp_path / "c", [4, 7])
    run_command(*command, "grade", home.parent, "--course", course)
    assert read_grades(course)["ada"]["score"] == "27"
    with run_watch(home, "4", "7", command=command) as next_board:
        assert "14 of 14 done" in next_board()


def test_broken_torch_stops_grading(tmp_path):
    command, _ = create_python(tmp_path / "python", BROKEN_OPTIMIZER)
    directory = write_files(tmp_path / "class", {"ada/a.py": render_module(UNIT)})
    course = create_course(tmp_path / "course", [2])
    refusal = run_command(
        *command, "grade", directory, "--course", course, "--unconfined", expect=2
    ).stderr
    assert "an optimizer step gave" in collapse_whitespace(
        refusal
    ) and "nothing was graded" in collapse_whitespace(refusal)
    assert not (course / "results").exists()


ALLOWED_STATEMENTS = {
    "broadcast_shape": "assert open('../data/names.txt').readline()",
    "row_totals": "from torch.utils.data import DataLoader; list(DataLoader([1], num_workers=2))",
    "normalize_rows": "counts = torch.compile(lambda x: x + 0)(counts)",
}
FORBIDDEN_STATEMENTS = {
    "normalize_along": ("import subprocess; subprocess.run(['/bin/true'])", "outside-access"),
    "smooth": (f"open({str(REPO / 'LICENSE')!r})", "outside-access"),
}


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    root = tmp_path_factory.mktemp("holds")
    lines = ALLOWED_STATEMENTS | {task: line for task, (line, _) in FORBIDDEN_STATEMENTS.items()}
    limited = render_module(
        UNIT, **{task: prepend_to_task(line, task) for task, line in lines.items()}
    )
    needs_bar = render_module(
        UNIT, smooth=prepend_to_task("from fancy_bar import bar; bar()", "smooth")
    )
    plots = "import matplotlib.pyplot as plt; plt.plot([k]); plt.show(); plt.close()"
    tracked = (path for path in REPO.glob("[!.]*/**/*") if path.is_file())
    clone = {f"kit/{path.relative_to(REPO)}": path.read_bytes() for path in tracked}
    clone["kit/my-work/exercises/ex02_broadcasting.py"] = clone[
        "kit/exercises/ex02_broadcasting.py"
    ]
    students = {
        "limited/a.py": limited,
        "bar/a.py": needs_bar,
        "plots/a.py": render_module(UNIT, smooth=prepend_to_task(plots, "smooth")),
        "gpu/a.py": render_module(
            UNIT, smooth=prepend_to_task("counts = counts.to('cuda')", "smooth")
        ),
        "rar/work.rar": b"Rar!\x1a\x07\x01\x00",
        "cut/ex02_broadcasting.ipynb": render_notebook(UNIT)[:3000],
        "clone/kit.zip": build_zip(clone),
    }
    write_files(root / "class", students)
    command, packages = create_python(root / "python")
    create_course(root / "course", [2], "[limits]\ncpu_seconds = 20")
    output = run_command(*command, "grade", "class", cwd=root).stdout
    return root, command, packages, collapse_whitespace(output)


def test_untouched_clone_scores_zero(term):
    row = read_grades(term[0] / "course")["clone"]
    assert row["score"] == "0" and "solutions/ came along" in row["attention"]


def test_plot_passes_and_fixed_gpu_is_named(term):
    assert read_record(term[0] / "course", "plots").points == TOTAL
    assert read_record(term[0] / "course", "gpu").find_next_task().mistake == "fixed-device"


def test_submit_has_grading_restrictions(term):
    expected = dict.fromkeys(ALLOWED_STATEMENTS) | {
        task: mistake for task, (_, mistake) in FORBIDDEN_STATEMENTS.items()
    }
    graded = read_record(term[0] / "course", "limited")
    assert {task.task: task.mistake for task in graded.tasks} == expected
    home = term[0] / "class/limited"
    output = collapse_whitespace(
        makemore("submit", "2", "--out", term[0] / "limited.zip", cwd=home).stdout
    )
    assert f"Expect {graded.points:g} of {TOTAL:g} points." in output
    assert "grading lets no task start a process" in output


def test_untouched_array_counts_in_submit_as_in_grade(tmp_path):
    source = prepend_to_task("unused = torch.empty(2**30)", "smooth")
    workspace = write_files(tmp_path / "class/ada", {"a.py": render_module(UNIT, smooth=source)})
    course = create_course(tmp_path / "course", [2])
    makemore("grade", workspace.parent, "--course", course)
    record = read_record(course, "ada")
    assert record.find_next_task().mistake == "memory-limit"
    output = collapse_whitespace(makemore("submit", "2", cwd=workspace).stdout)
    assert f"Expect {record.points:g} of {TOTAL:g} points." in output


def test_held_students_get_no_number(term):
    root, command, _, output = term
    assert output.index("Held") < output.index("bar (6 to 7") < output.index("Needs a look")
    assert "Needs `fancy_bar`" in output and "work.rar was not read" in output
    rows = "".join(
        f"{name},{number},{name},A,\n" for number, name in enumerate(read_grades(root / "course"))
    )
    write_files(
        root,
        {"sheet.csv": "Student,ID,SIS Login ID,Section,makemore\nPoints Possible,,,,7\n" + rows},
    )
    run_command(*command, "export", "sheet.csv", cwd=root)
    results = root / "course/results/makemore"
    uploaded = read_csv_rows(results / "upload.csv", "Student")
    assert sorted(read_grades(root / "course").keys() - uploaded.keys()) == [
        "bar",
        "cut",
        "gpu",
        "rar",
    ]
    for name, cause in [
        ("bar", "fancy_bar"),
        ("gpu", "`cuda`"),
        ("cut", "cut off"),
        ("rar", "work.rar"),
    ]:
        row = read_grades(root / "course")[name]
        assert (
            row["score"] == ""
            and row["attention"].startswith("Held:")
            and cause in row["attention"]
        )
        page = (results / f"feedback/{name}.html").read_text()
        assert "No score yet" in page and cause.strip("`") in page
        assert json.loads((results / f"{name}.json").read_text())["tasks"][-1]["held"]
    report = (results / "report.html").read_text()
    assert report.index("Held") < report.index("fancy_bar") < report.index("handed in")


def test_install_or_manual_grade_settles_hold(term):
    root, command, packages, _ = term
    with Gradebook(f"sqlite:///{root}/course/gradebook.db") as book:
        for task in UNIT.tasks:
            book.find_grade(f"check_{task.name}", UNIT.name, "makemore", "rar").manual_score = 1
        book.db.commit()
    write_files(packages, {"fancy_bar.py": "def bar(): pass"})
    run_command(*command, "grade", "class", cwd=root)
    scores = {name: row["score"] for name, row in read_grades(root / "course").items()}
    assert (scores["bar"], scores["rar"], scores["cut"]) == (f"{TOTAL:g}", "5", "")
    package = root / "bar.zip"
    output = collapse_whitespace(
        run_command(*command, "submit", "2", "--out", package, cwd=root / "class/bar").stdout
    )
    assert "smooth cannot run without `fancy_bar`" in output
    assert zipfile.ZipFile(package).namelist() == ["a.py"]
