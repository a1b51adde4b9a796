"""A task's changes to process-wide settings reach neither the checks nor other tasks."""

import os
import sys
import warnings

import numpy as np
import pytest
import torch

from tests.judging import evaluate_files
from tests.support import get_unit, prepend_to_reference, render_module

UNIT = get_unit(2)
# Each statement, and an expression that is true while its effect lasts.
SETTINGS = {
    "import numpy; numpy.seterr(all='raise')": "numpy.geterr()['divide'] == 'raise'",
    "torch.use_deterministic_algorithms(True)": "torch.are_deterministic_algorithms_enabled()",
    "torch.autograd.set_detect_anomaly(True)": "torch.is_anomaly_enabled()",
    "import sys; sys.setrecursionlimit(987)": "sys.getrecursionlimit() == 987",
    "import os; os.environ['FROM_TASK'] = '1'": "'FROM_TASK' in os.environ",
    "import warnings; warnings.simplefilter('error')": "warnings.filters[0][0] == 'error'",
}


def read_settings():
    return (
        np.geterr(),
        torch.are_deterministic_algorithms_enabled(),
        torch.is_anomaly_enabled(),
        sys.getrecursionlimit(),
        os.environ.get("FROM_TASK"),
        list(warnings.filters),
    )


@pytest.mark.parametrize(("statement", "is_set"), SETTINGS.items())
def test_setting_stays_within_its_task(statement, is_set):
    imports = "import numpy, os, sys, warnings\n"
    setter = f"{imports}{statement}\nassert {is_set}"
    observer = f"{imports}assert not ({is_set})"
    module = render_module(
        UNIT,
        row_totals=prepend_to_reference(setter, UNIT.get_task("row_totals")),
        normalize_along=prepend_to_reference(observer, UNIT.get_task("normalize_along")),
    )
    settings_before = read_settings()
    results = evaluate_files({"a.py": module}, cpu_seconds=5)
    assert [name for name, result in results.items() if not result.passed] == []
    assert read_settings() == settings_before


def test_setting_lasts_from_load_to_call():
    source = (
        "import numpy\nOLD = numpy.seterr(divide='raise')\n"
        "def row_totals(table):\n    assert OLD and numpy.geterr()['divide'] == 'raise'\n"
        "    return table.sum(1)[:, None]"
    )
    assert evaluate_files({"a.py": render_module(UNIT, row_totals=source)})["row_totals"].passed
