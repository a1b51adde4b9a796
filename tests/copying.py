"""A class whose students wrote their own code, with copies planted in it.

python -m tests.copying     how often the planted pairs, and other pairs, are listed
"""

import ast
import random
from pathlib import Path

from autograder.course.summaries import SummaryRow
from autograder.curriculum.percent import split_cells
from autograder.reports.similarity import analyze_similarity
from autograder.reports.student_report import StudentReport
from autograder.submission.fingerprints import compute_ast_fingerprints
from tests.support import get_unit

UNIT = get_unit(7)
ORIGINAL_WORK = {
    cell.header: cell.body
    for cell in split_cells(Path(__file__).with_name("class_of_100.txt").read_text())
    if cell.header
}


def obfuscate_code(code, rng):
    """Rename the variables and parameters in `code`, shuffle its functions, and add comments."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    local_names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local_names |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    names = {name: f"my_{number}" for number, name in enumerate(sorted(local_names))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names[node.arg]
    rng.shuffle(tree.body)
    return "\n\n".join(f"{ast.unparse(node)}  # my own work" for node in tree.body)


def generate_class_with_copies(seed, size=100, copies=5):
    """Return item student's code, and the pairs of which one copied the other."""
    rng = random.Random(seed)
    names = rng.sample(sorted(ORIGINAL_WORK), size)
    work = {name: ORIGINAL_WORK[name] for name in names[copies:]}
    pairs = list(zip(names[:copies], names[copies:], strict=False))
    work |= {copier: obfuscate_code(work[source], rng) for copier, source in pairs}
    return work, set(map(frozenset, pairs))


def build_report(name, text):
    """Return the report that grading would build, without the helper modules."""
    tasks = (node for node in ast.parse(text).body if getattr(node, "name", "") in UNIT.task_names)
    code = {node.name: ast.get_source_segment(text, node) for node in tasks}
    fingerprints = {task: compute_ast_fingerprints(source) for task, source in code.items()}
    return StudentReport(
        summary=SummaryRow(student_id=name, state="graded"),
        name=name,
        max_points=1,
        code=code,
        fingerprints=fingerprints,
    )


def find_similar_pairs(work):
    analysis = analyze_similarity([build_report(*item) for item in work.items()], UNIT.tasks)
    return [frozenset([pair.student.id, pair.other.id]) for pair in analysis.pairs], analysis


def main():
    for size in (100, 30):
        top_five_count = clean_class_count = detected_count = max_false_pairs = (
            reference_copy_count
        ) = 0
        for seed in range(20):
            work, planted = generate_class_with_copies(seed, size)
            pairs, analysis = find_similar_pairs(work)
            top_five_count += set(pairs[:5]) == planted
            detected_count += len(planted.intersection(pairs))
            max_false_pairs = max(max_false_pairs, len(set(pairs) - planted))
            clean_class_count += len(set(pairs) - planted) <= 1
            reference_copy_count += len(analysis.reference_copies)
        print(
            f"{size} students, 20 classes: {detected_count} of 100 copies listed, "
            f"the top five in {top_five_count}; at most one other pair in {clean_class_count}, "
            f"and never over {max_false_pairs}; {reference_copy_count} taken for the reference"
        )


if __name__ == "__main__":
    main()
