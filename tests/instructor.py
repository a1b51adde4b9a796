"""Running an instructor's commands on a course, and reading what they produce."""

import re
import shlex
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook

from tests.support import (
    get_unit,
    read_csv_rows,
    read_grades,
    render_module,
    render_task_stub,
    run_in_process,
    write_files,
)


def build_module(unit_number, stub_count=0):
    """Return a unit's module with right answers, except that its last tasks are stubs."""
    selected = get_unit(unit_number)
    stubs = selected.tasks[len(selected.tasks) - stub_count :]
    return render_module(selected, **{task.name: render_task_stub(task) for task in stubs})


def write_zip(path, files, member_time=(1980, 1, 1, 0, 0, 0)):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, member_time), content)
    return path


def find_commands(output):
    """Return the arguments of each command that stands on a line of its own in `output`."""
    return [shlex.split(line) for line in re.findall(r"^    makemore (.*)$", output, re.MULTILINE)]


@dataclass
class Instructor:
    root: Path

    @classmethod
    def with_settings(cls, directory, settings):
        return cls(write_files(directory / "course", {"course.toml": settings}))

    def run(self, *arguments, **options):
        return run_in_process(*arguments, "--course", self.root, **options)

    def grade(self, files, *arguments, **options):
        """Grade a new directory with `files`, which are a class's by their paths."""
        return self.run("grade", write_files(self._make_path(""), files), *arguments, **options)

    def grade_zip(self, files, *arguments, member_time=(1980, 1, 1, 0, 0, 0), **options):
        path = write_zip(self._make_path(".zip"), files, member_time)
        return self.run("grade", path, *arguments, **options)

    def adjust(self, words, *arguments, **options):
        return self.run("adjust", *words.split(), "--reason", "agreed", *arguments, **options)

    def export(self, sheet, *arguments, file_name="sheet.csv", **options):
        path = write_files(self.root.parent, {file_name: sheet}) / file_name
        return self.run("export", path, *arguments, **options)

    def get_scores(self, assignment="makemore"):
        """Return each student's score, or their state if they have none."""
        rows = read_grades(self.root, assignment).items()
        return {name: float(row["score"]) if row["score"] else row["state"] for name, row in rows}

    def read_upload(self, key_column, value_column, assignment="makemore", name="upload.csv"):
        rows = read_csv_rows(self.root / "results" / assignment / name, key_column)
        return {key: row[value_column] for key, row in rows.items() if key}

    def read_feedback(self, student, assignment="makemore"):
        return (self.root / f"results/{assignment}/feedback/{student}.html").read_text()

    def write_settings(self, text):
        write_files(self.root, {"course.toml": text})

    @property
    def overrides_path(self):
        return self.root / "exceptions.txt"

    def list_overrides(self):
        return [line for line in self.overrides_path.read_text().splitlines() if line[:1] != "#"]

    def delete_overrides(self, prefix):
        lines = self.overrides_path.read_text().splitlines(keepends=True)
        self.overrides_path.write_text(
            "".join(line for line in lines if not line.startswith(prefix))
        )

    @contextmanager
    def open_gradebook(self, file_name="gradebook.db"):
        with Gradebook(f"sqlite:///{self.root}/{file_name}") as gradebook:
            yield gradebook
            gradebook.db.commit()

    def _make_path(self, suffix):
        download_count = len(list(self.root.parent.glob("download*")))
        return self.root.parent / f"download{download_count}{suffix}"
