"""Finding code that is in a file's text but is no top-level statement, so that it holds a task."""

import builtins
import re
from collections.abc import Sequence
from functools import lru_cache

from autograder.curriculum.units import Task, Unit
from autograder.submission.attempts import is_unmodified_stub
from autograder.submission.candidates import ProgramSlice
from autograder.submission.decoding import SourceCell, SourceFile
from autograder.submission.documents import PROVIDED_MODULES, Document
from autograder.submission.files import SkippedFile
from autograder.submission.magics import PYTHON_CELL_MAGICS, RUN_FILE_CALL
from autograder.submission.names import ANY_NAME
from autograder.submission.signatures import accepts_task_arguments, is_hand_written_layer
from autograder.submission.splitting import ParsedCode, parse_code
from autograder.submission.statements import Statement, format_location

# Colab's export to .py comments out each line magic, and all of a cell that has a cell magic.
COLAB_MARKER = "# Commented out IPython magic to ensure Python compatibility."
COMMENTED_MAGIC = re.compile(
    rf"^# %%(?:{'|'.join(PYTHON_CELL_MAGICS)})\b.*(?:\n#.*)*|^# (?:\w+ *= *)?%\w.*", re.MULTILINE
)
# Without such a limit, a file of nothing but nested definitions would take quadratic time.
MAX_INSPECTED_DEFINITIONS = 20


def find_unevaluated_definition(
    source: SourceFile, document: Document | None, task: Task, unit: Unit, all_units: Sequence[Unit]
) -> SkippedFile | None:
    """Return the location of an answer to `task` that is nested, commented out or in other text.

    `document` is the parsed `source`, or None if its code mentions no task.
    """
    header = re.compile(
        rf"^([ \t#>]*)(?:def|class) +{re.escape(task.name)} *(?!\( *(?:self|cls)\b)[(:\[]",
        re.MULTILINE,
    )
    inspected_count = 0
    for cell in source.notebook_cells or source.cells:
        if task.name not in cell.text:
            continue
        for match in header.finditer(cell.text):
            inspected_count += 1
            if inspected_count > MAX_INSPECTED_DEFINITIONS:
                return None
            line = _get_line_number(cell, match.start())
            if document and _is_inside_task_definition(
                document, cell.origin, line, task, all_units
            ):
                continue
            block = _extract_block(cell.text[match.start() :], prefix=match[1])
            if _may_be_answer(block, task, unit):
                reason = f"the {task.name} there {_describe_context(cell, match[1])}"
                return SkippedFile(format_location(cell.origin, line), reason)
    return None


def _get_line_number(cell: SourceCell, offset: int) -> int:
    return cell.text.count("\n", 0, offset) + 1


def _is_inside_task_definition(
    document: Document, origin: str, line: int, task: Task, all_units: Sequence[Unit]
) -> bool:
    """Return whether `line` is in a top-level definition of `task`, or inside another task."""
    for unit in all_units:
        for known_task in unit.tasks:
            for statement in document.bindings_by_name.get(known_task.name, []):
                if _contains_line(statement, origin, line):
                    return True
    for region in document.syntax_errors:
        last_line = region.first_line + region.source.count("\n")
        is_inside = region.origin == origin and region.first_line <= line <= last_line
        if is_inside and task.name in region.binds:
            return True
    return False


def _contains_line(statement: Statement, origin: str, line: int) -> bool:
    last_line = statement.line + statement.source.count("\n")
    return statement.origin == origin and statement.line <= line <= last_line


def _extract_block(text: str, prefix: str) -> str:
    """Return the definition at the start of `text`, without the `prefix` of each line."""
    header, *lines = text.splitlines()
    block = [header.removeprefix(prefix)]
    for line in lines:
        if line.strip() in ("", prefix.strip()):
            continue
        if not line.startswith((f"{prefix} ", f"{prefix}\t", f"{prefix})")):
            break
        block.append(line.removeprefix(prefix))
    return "\n".join(block)


def _may_be_answer(block: str, task: Task, unit: Unit) -> bool:
    """Return False for a stub, an unrelated namesake, or an example from the lesson's prose."""
    for statement in parse_code(block, "").statements[:1]:
        if is_unmodified_stub(statement, task) or not accepts_task_arguments(statement.node, task):
            return False
        if task.is_module and is_hand_written_layer(statement.node):
            return False
    words = _strip_punctuation(block)
    return not any(
        cell.is_markdown and words in _strip_punctuation(cell.body) for cell in unit.cells
    )


def _strip_punctuation(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


def _describe_context(cell: SourceCell, prefix: str) -> str:
    if "#" in prefix:
        return "is commented out"
    if not cell.is_code:
        return "is not in a code cell"
    if cell.text.startswith("%%") and not prefix:
        return f"is under {cell.text.split()[0]}"
    return "is inside other code, and belongs at the top level"


def find_required_commented_cells(program_slice: ProgramSlice, task: Task) -> list[SkippedFile]:
    """List the cells that Colab commented out and that may bind `task` or a name that it reads."""
    document = program_slice.main.document
    required_names = {task.name, *program_slice.read_names} - PROVIDED_MODULES
    files = []
    for location, magic, parsed in _parse_commented_magics(document.source):
        bound_names: set[str] = set()
        for statement in parsed.statements:
            bound_names |= statement.bound_names
            if RUN_FILE_CALL.search(statement.source):
                bound_names.add(ANY_NAME)
        if ANY_NAME in bound_names:
            bound_names |= required_names - document.bindings_by_name.keys() - vars(builtins).keys()
        if bound_names & required_names:
            files.append(SkippedFile(location, f"Colab's export commented out this {magic} code"))
    return files


@lru_cache(maxsize=32)
def _parse_commented_magics(source: SourceFile) -> list[tuple[str, str, ParsedCode]]:
    """Return the location, the name and the code of each magic that Colab commented out."""
    commented_magics = []
    for cell in source.cells:
        if COLAB_MARKER not in cell.text:
            continue
        for match in COMMENTED_MAGIC.finditer(cell.text):
            code = re.sub(r"^# ?", "", match[0], flags=re.MULTILINE)
            location = format_location(cell.origin, _get_line_number(cell, match.start()))
            magic = re.findall(r"%+\w+", code)[0]
            commented_magics.append((location, magic, parse_code(code, cell.origin)))
    return commented_magics
