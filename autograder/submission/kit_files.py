"""Removing the kit's own code, tests and answers from a submission that is a clone of the kit."""

import re
from pathlib import PurePosixPath

from autograder.common import paths
from autograder.submission.file_names import get_base_name
from autograder.submission.files import PROVIDED_FILES, SubmissionFiles

# By the directory of the kit's answers, a cell header that no stub has.
ANSWER_CELL_HEADERS = {
    "solutions": re.compile(rb"^# %% points=", re.MULTILINE),
    "answers": re.compile(rb"^# %% (right|wrong)\b", re.MULTILINE),
}
KIT_DIRECTORIES = (paths.PACKAGE.name, "benchmarks", "docs", "tests")


def exclude_kit_files(files: SubmissionFiles) -> SubmissionFiles:
    package_marker = f"/{paths.PACKAGE.name}/__init__.py"
    kit_prefixes = []
    for path in files.contents:
        if f"/{path}".endswith(package_marker):
            root = f"/{path}".removesuffix(package_marker)
            kit_prefixes += [f"{root}/{directory}/" for directory in KIT_DIRECTORIES]

    def is_kit_file(path: str) -> bool:
        header = ANSWER_CELL_HEADERS.get(PurePosixPath(path).parent.name)
        if header and header.search(files.contents.get(path, b"")):
            return True
        return f"/{path}".startswith(tuple(kit_prefixes))

    student_files = SubmissionFiles()
    for path, content in files.contents.items():
        if not is_kit_file(path):
            student_files.contents[path] = content
    for file in files.skipped:
        if not is_kit_file(file.path) and get_base_name(file.path) not in PROVIDED_FILES:
            student_files.skipped.append(file)
    return student_files
