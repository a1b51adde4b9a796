"""Student code that depends on the version of Python or torch."""

import sys

import pytest
import torch

from autograder.worker.runtime_patches import apply_runtime_patches
from tests.judging import get_task_states
from tests.support import get_unit, render_module

pytestmark = pytest.mark.quick

SMOOTH = "def smooth(counts, k):\n    return normalize_rows(counts + {})\n"
DATACLASS = "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    k: {}\n"
ANNOTATED_SOURCES = {
    "parameter": "def same(x: Undefined): return x\n" + SMOOTH.format("same(k)"),
    "return value": "def same(x) -> torch.Undefined: return x\n" + SMOOTH.format("same(k)"),
    "global variable": "ONE: Undefined = 1\n" + SMOOTH.format("k * ONE"),
    "dataclass field": DATACLASS.format("Undefined") + SMOOTH.format("Box(k).k"),
    "decorated task": "@torch.no_grad()\n" + SMOOTH.format("k").replace("k):", "k: Undefined):"),
    "forward reference": "def same(x: Later): return x\nclass Later: pass\n"
    + SMOOTH.format("same(k)"),
    "evaluated": DATACLASS.format("float") + SMOOTH.format("Box.__annotations__['k'](k)"),
    "evaluated and undefined": DATACLASS.format("Undefined")
    + SMOOTH.format("k * len(Box.__annotations__)"),
}


def grade_smooth(source):
    return get_task_states({"a.py": render_module(get_unit(2), smooth=source)})["smooth"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Python 3.13 evaluates annotations eagerly")
@pytest.mark.parametrize("source", ANNOTATED_SOURCES.values(), ids=ANNOTATED_SOURCES)
def test_annotations_behave_as_in_plain_python(source):
    namespace = {"__name__": __name__}
    exec(render_module(get_unit(2), smooth=source), namespace)
    try:
        namespace["smooth"](torch.ones(2, 2), 1.0)
        expected = "passed"
    except NameError:
        expected = "undefined-name"
    assert grade_smooth(source) == expected


@pytest.mark.parametrize(
    "definition",
    [
        "@torch.jit.script\ndef same(x): return x",
        "same = torch.jit.trace(lambda x: x, torch.ones(1))",
    ],
)
def test_torchscript_helper_passes_on_any_torch(definition):
    assert grade_smooth(f"{definition}\n{SMOOTH.format('same(k)')}") == "passed"


def test_torchscript_patches_are_removed_after_a_call():
    attributes_before = dict(vars(torch.jit))
    with apply_runtime_patches():
        assert torch.jit.script(len) is len
    assert vars(torch.jit) == attributes_before
