"""Any student file and any reply gives a result or a clear error."""

import io
import json

import msgspec
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from autograder.assertions.comparison import close
from autograder.assertions.dispatch import CallDispatcher
from autograder.assertions.mistakes import CheckFailure
from autograder.assertions.student import Student
from autograder.assertions.task_rules import TaskRules
from autograder.common.text import UNPRINTABLE
from autograder.curriculum.catalog import load_builtin_units
from autograder.execution.executors import decode_reply
from autograder.submission.archives import ArchiveMember
from autograder.submission.attempts import hash_attempts
from autograder.submission.files import SubmissionFiles
from autograder.submission.parsing import ParsedSubmission
from autograder.worker import serialization
from autograder.worker.messages import ExceptionStage
from tests.support import get_unit, render_module

pytestmark = pytest.mark.quick

UNIT = get_unit(2)
LINES = render_module(UNIT).splitlines()
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

code_lines = st.sampled_from(
    [
        *LINES[-60:],
        *("def smooth(", "@", "class A:", "    pass", "\\", '"""', "%time", "!ls", "\f", "else:"),
        *("from . import *", "from __future__ import annotations", "global smooth", "smooth: int"),
        *(
            "del smooth",
            "smooth = lambda: (yield)",
            "import a.b as smooth",
            "if x: smooth = 1; y = 2",
        ),
    ]
) | st.text(max_size=12)
code = st.lists(code_lines, max_size=25).map("\n".join)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63) + 1, 2**63 - 1)
    | st.floats()
    | st.text(max_size=8)
)
json_values = st.recursive(
    scalars | code,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "source", "cell_type"]), inner)
    ),
    max_leaves=8,
)
cells = st.fixed_dictionaries(
    {"cell_type": st.sampled_from(["code", "raw", 3]), "source": code | json_values}
)
notebooks = (json_values | st.fixed_dictionaries({"cells": st.lists(cells, max_size=4)})).map(
    json.dumps
)


def get_started_tasks(name, data):
    files = SubmissionFiles()
    files.add(ArchiveMember(name, len(data), lambda: io.BytesIO(data)))
    work = ParsedSubmission(files, load_builtin_units())
    attempts = work.find_attempts(UNIT)
    assert hash_attempts(attempts)
    assert not UNPRINTABLE.search("".join(work.notes))
    return {task: attempt.is_started for task, attempt in attempts.items()}


@seeded
@given(
    st.sampled_from([".py", ".ipynb", ".zip"]),
    st.binary(max_size=60) | (code | notebooks).map(str.encode),
)
@example(".py", b"def smooth():\n return " + b"(" * 5000 + b")" * 5000)
@example(".py", b"def smooth():\n return " + b"1+" * 50_000 + b"1")
@example(".ipynb", b"[" * 100_000)
@example(
    ".ipynb", b'{"cells": [{"cell_type": "code", "source": "def smooth(): \\"\\ud800\\"; x"}]}'
)
def test_any_file_gives_every_task_a_state(suffix, data):
    assert list(get_started_tasks(f"ex02\x1b{suffix}", data)) == [task.name for task in UNIT.tasks]


@seeded
@given(code)
def test_added_cell_loses_no_answer(text):
    started = get_started_tasks(
        "a.py", "\n".join([*LINES, "# %%", text.replace("\0", "")]).encode()
    )
    assert set(started.values()) == {True}


tensors = st.builds(
    lambda shape, dtype: torch.arange(torch.Size(shape).numel()).reshape(shape).to(dtype),
    st.lists(st.integers(0, 3), max_size=3),
    st.sampled_from(list(serialization.DTYPE_NAMES)),
)
values = st.recursive(
    st.none()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
    | tensors,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)
tags = st.sampled_from(
    ["tensor", "list", "tuple", "dict", "opaque", "float32", "int64", "bool", "object"]
)
trees = st.recursive(
    scalars | tags | st.binary(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.tuples(tags, inner)
        | st.tuples(
            st.just("tensor"),
            tags,
            st.lists(st.integers(-2, 2**62), max_size=3),
            st.binary(max_size=8),
            st.booleans(),
        )
    ),
    max_leaves=10,
) | values.map(serialization.serialize_value)
replies = st.fixed_dictionaries(
    {"value": trees, "facts": st.just(["dict", []]) | trees},
    optional={
        "gradients": trees,
        "changed_arguments": st.lists(st.integers(-9, 9)),
        "error": st.fixed_dictionaries(
            {"kind": st.text(), "message": st.text()},
            optional={
                "stage": st.sampled_from(ExceptionStage) | st.text(),
                "origin": st.text(),
                "code": st.text(),
            },
        ),
    },
).map(msgspec.msgpack.encode)


@seeded
@given(values)
def test_serialization_round_trip(value):
    copy = serialization.deserialize_value(
        msgspec.msgpack.decode(msgspec.msgpack.encode(serialization.serialize_value(value)))
    )
    assert close(copy, value, rtol=0, atol=0)


@seeded
@given(replies | st.binary(max_size=30))
def test_any_wrong_reply_is_a_plain_failure(reply):
    task = UNIT.get_task("row_totals")
    dispatcher = CallDispatcher(task, TaskRules(task.name), lambda _: decode_reply(reply), {}.get)
    student = Student(dispatcher)
    try:
        student(torch.tensor([[0.25, 7.5]])).expect(torch.tensor([[7.75]]))
    except CheckFailure as failure:
        assert len(failure.evidence) < 6000
    else:
        raise AssertionError("the reply was accepted")
