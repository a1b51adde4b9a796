"""The bundle that students get."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.bundles.contents import LEARNER_FILE_PATTERNS, collect_package_files, read_template
from autograder.bundles.hosted import render_hosted_notebook
from autograder.bundles.wheels import LEARNER_DEPENDENCIES, build_wheel, render_torch_requirements
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.common.storage import build_zip, write_atomically
from autograder.curriculum.scanning import require_no_leaks
from autograder.curriculum.units import Unit
from autograder.learner.workspace import build_workspace_files

GITIGNORE_PATTERNS = (
    ".venv/",
    ".makemore/",
    "__pycache__/",
    ".ipynb_checkpoints/",
    "pictures/",
    "submission.zip",
)


def build_handout_files(
    units: Sequence[Unit], use_notebooks: bool, limits: Limits
) -> dict[str, str | bytes]:
    """Return a workspace for `units`, with a wheel of the kit and set-up instructions."""
    require_no_leaks(units)
    package_files = collect_package_files(units, LEARNER_FILE_PATTERNS, limits)
    wheel_name, wheel_content = build_wheel(package_files, LEARNER_DEPENDENCIES)
    requirements = [f"./{wheel_name}", render_torch_requirements()]
    start_command = "makemore watch"
    if use_notebooks:
        requirements.append("jupyterlab")
        start_command = "jupyter lab exercises"
    unit_rows = [f"| {unit.name} | {unit.title} | {len(unit.tasks)} |" for unit in units]
    readme = read_template("handout.md").format(
        unit_rows="\n".join(unit_rows),
        first_task=units[0].tasks[0].name,
        start_command=start_command,
    )
    return {
        **build_workspace_files(units, use_notebooks),
        wheel_name: wheel_content,
        "requirements.txt": "\n".join(requirements) + "\n",
        "README.md": readme,
        ".gitignore": "\n".join(GITIGNORE_PATTERNS) + "\n",
        ".github/workflows/check.yml": read_template("workflow.yml"),
    }


def build_hosted_files(units: Sequence[Unit], limits: Limits) -> dict[str, str | bytes]:
    """Return one self-contained notebook for each of `units`, by file name."""
    require_no_leaks(units)
    return {f"{unit.name}.ipynb": render_hosted_notebook(unit, limits) for unit in units}


def write_handout(output_path: Path, files: Mapping[str, str | bytes]) -> None:
    """Write `files` as a zip if `output_path` ends in .zip, or else into an empty directory."""
    if output_path.suffix == ".zip":
        write_atomically(output_path, build_zip(files))
        return
    if output_path.exists() and (not output_path.is_dir() or any(output_path.iterdir())):
        raise KitError(
            f"{output_path} already exists. Name a new directory, so that students get "
            "no other files."
        )
    for name, content in files.items():
        write_atomically(output_path / name, content)
