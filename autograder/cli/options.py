"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

WorkDirectory = Annotated[
    Path | None,
    typer.Option("--dir", help="The directory of unit files; by default ./exercises, or this one."),
]
UnitNames = Annotated[
    list[str] | None,
    typer.Argument(metavar="[UNIT]...", help="Such as 2, ex02 or broadcasting; by default all."),
]
CourseDirectory = Annotated[
    Path | None,
    typer.Option(
        "--course", help="The course directory; by default the one you are in, or ./course."
    ),
]
AssignmentName = Annotated[
    str | None, typer.Option("--assignment", help="Needed if the course has more than one.")
]
Unconfined = Annotated[
    bool, typer.Option("--unconfined", help="Run student code with all of your own rights.")
]
UseNotebooks = Annotated[bool, typer.Option("--notebooks", help="Notebooks, not modules.")]
DEFAULT_COURSE_DIRECTORY = Path("course")


def find_course_directory(requested: Path | None) -> Path:
    """Return `requested`, or the course that contains the working directory, or ./course."""
    if requested:
        return requested
    for directory in [Path.cwd(), *Path.cwd().parents]:
        if is_course_directory(directory):
            return directory
    return DEFAULT_COURSE_DIRECTORY


def is_course_directory(directory: Path) -> bool:
    return (directory / "course.toml").is_file()
