"""Generating, from a seed, correct answers surrounded by scratch code and stray files."""

import random
import re
from dataclasses import dataclass, field

from autograder.common.storage import build_zip
from autograder.curriculum.notebooks import build_check_cell
from tests.corpus import group_corpus_by_task
from tests.support import (
    build_notebook,
    build_tar,
    render_module,
    render_reference,
    render_task_stub,
)

SCRATCH = [
    "import no_such_plots as plt, math",
    "x = torch.randn(3, 3)\nprint(x.sum(1))",
    "for i in range(10**9):\n    total = i",
    "raise RuntimeError('stop here')",
    "answer = input('which?')",
    "W = torch.randn(27, 27, requires_grad=True)\nfor k in range(10**9):\n    W.data -= 0.1",
    "words = open('names.txt').read().splitlines()",
    "%matplotlib inline\n!pip install torch",
    "print(undefined_so_far",
    "sum, max, sorted = 0, 1, 2",
]
# Each gives {0} the value True.
SETTERS = [
    "{0} = True",
    "def set_{0}():\n    global {0}\n    {0} = True\n{0} = False\nready = set_{0}()",
    "def a_{0}():\n    global {0}\n    {0} = True\ndef b_{0}():\n    a_{0}()\nb_{0}()",
    "L_{0} = []\n[L_{0}.append(True) for _ in range(1)]\n{0} = L_{0}[0]",
    "if __name__ == '__main__':\n    {0} = True",
    "{0} = len(open('names.txt').read()) > 0",
]


@dataclass
class UnitDraft:
    """The files of one unit. `cells` has the cells of source task, by its name."""

    unit: object
    rng: random.Random
    cells: dict
    trailing_cells: list = field(default_factory=list)
    other_files: dict = field(default_factory=dict)

    def choose_task(self):
        return self.rng.choice(self.unit.tasks).name

    def choose_wrong_answer(self, task):
        terminating_answers = [
            source
            for source in group_corpus_by_task(self.unit)[task, False]
            if is_single_function(source) and "while" not in source
        ]
        return self.rng.choice(terminating_answers)


def is_single_function(source):
    """Return whether `source` has no helper, which could collide with another answer's."""
    return len(re.findall(r"^\S", source, re.MULTILINE)) == 1


def add_scratch_cells(draft):
    draft.trailing_cells += draft.rng.sample(SCRATCH, 3)
    draft.cells[draft.choose_task()].insert(0, draft.rng.choice(SCRATCH[:-1]))


def rebind_task_name(draft):
    line = draft.rng.choice(["{0} = 3", "{0}, dev = [1], [2]", "def {0}():\n    return 1"])
    draft.trailing_cells.append(line.format(draft.choose_task()))


def add_wrong_definition(draft):
    task = draft.choose_task()
    (draft.trailing_cells if draft.rng.random() < 0.5 else draft.cells[task]).insert(
        0, draft.choose_wrong_answer(task)
    )


def add_rebound_global(draft):
    task = draft.choose_task()
    flag, cells = f"ON_{task.upper()}", draft.cells[task]
    if flag not in cells[-1]:
        cells[-1] = re.sub(
            r"^(def .*?:\n)", rf"\1    assert {flag}\n", cells[-1], count=1, flags=re.S
        )
        cells.insert(-1, draft.rng.choice(SETTERS).format(flag))
        draft.trailing_cells.append(f"{flag} = False")


def add_second_file(draft):
    task = draft.choose_task()
    name = draft.rng.choice(["{} (1).py", "old/{}.py", "{}_final_v2.py"]).format(draft.unit.name)
    draft.other_files[name] = render_module(
        draft.unit, render_task_stub, **{task: draft.choose_wrong_answer(task)}
    )


def add_lecture_notes(draft):
    notes = [f"def {task.name}(model, *, x):\n    return model" for task in draft.unit.tasks]
    draft.other_files[f"notes_{draft.unit.number}.ipynb"] = build_notebook(
        *notes, "while True: pass"
    )


def move_task_to_module(draft):
    first, module = draft.unit.tasks[0].name, f"part_{draft.unit.number}"
    # Moved away from a task that it calls, it would fail in plain Python too.
    if any(f"{task.name}(" in draft.cells[first][-1] for task in draft.unit.tasks[1:]):
        return
    draft.other_files[f"{module}.py"] = "\n\n".join([draft.unit.setup, *draft.cells[first]])
    draft.cells[first] = [f"from {module} import {draft.rng.choice(['*', first])}"]


MUTATIONS = [
    *(add_scratch_cells, rebind_task_name, add_wrong_definition, add_rebound_global),
    *(add_second_file, add_lecture_notes, move_task_to_module),
]


def generate_unit_files(unit, rng, wrong_task=None):
    draft = UnitDraft(unit, rng, {})
    for task in reversed(unit.tasks):
        # Two right answers need not fit together: one may give float64, and one not take it.
        is_called = any(f"{task.name}(" in cells[0] for cells in draft.cells.values())
        others = [] if is_called else group_corpus_by_task(unit).get((task.name, True), [])
        right = [render_reference(task), *filter(is_single_function, others)]
        is_wrong = task.name == wrong_task
        draft.cells[task.name] = [
            draft.choose_wrong_answer(task.name) if is_wrong else rng.choice(right)
        ]
    for mutation in MUTATIONS:
        if rng.random() < 0.7:
            mutation(draft)
    file_format = rng.choice(["module", "notebook", "notebook with checks"])
    cells = [unit.setup]
    for task in unit.tasks:
        cells += draft.cells[task.name]
        cells += [build_check_cell(task)["source"]] if file_format == "notebook with checks" else []
    cells += draft.trailing_cells
    if file_format == "module":
        return draft.other_files | {f"{unit.name}.py": "\n# %%\n".join(cells)}
    return draft.other_files | {f"{unit.name}.ipynb": build_notebook(*cells)}


def generate_workspace(units, seed, has_wrong_task=False):
    """Return the files and the wrong tasks. Only a unit's last task, which none calls, is wrong."""
    rng = random.Random(seed)
    wrong = [rng.choice(units).tasks[-1].name] if has_wrong_task else []
    files = {}
    for unit in units:
        files |= generate_unit_files(unit, rng, *wrong)
    return files, wrong


def package_files(files, seed):
    """Return `files` loose, or in a zip or a tar."""
    nested = {f"my work/exercises/{name}": content for name, content in files.items()}
    environment = {"my work/env/lib/python3.12/os.py": "def softmax(x): pass"}
    return random.Random(seed).choice(
        [files, {"work.zip": build_zip(nested | environment)}, {"work.tar.gz": build_tar(nested)}]
    )
