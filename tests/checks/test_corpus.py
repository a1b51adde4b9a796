"""The checks pass every right answer of the corpus, and diagnose every wrong one."""

import ast
import importlib
import pkgutil
import re
from collections import Counter
from functools import cache

import pytest

from autograder import authoring
from autograder.assertions import explanations, handles, mistakes
from autograder.assertions.mistakes import Mistake
from autograder.course.samples import Sample, list_reference_samples
from autograder.course.verifying import verify_samples
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.unit_files import decode_python_files
from autograder.judge.evaluator import run_with_evaluator
from autograder.results.text import format_result
from tests.corpus import read_corpus

UNITS = load_builtin_units()
parametrize_units = pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
SAMPLES = [sample for unit in UNITS for sample in list_reference_samples(unit) + read_corpus(unit)]
COVERED_MISTAKE_IDS = {sample.mistake for sample in SAMPLES}
MALFORMED_RESULTS = [
    "None",
    "'text'",
    "0",
    "float('nan')",
    "[]",
    "{}",
    "(None, None)",
    "(1, 2, 3)",
    "[[], [], []]",
    "torch.tensor(1.5)",
    "torch.empty(0)",
    "torch.ones(2, 3, 4, dtype=torch.bool)",
    "(torch.zeros(2), (torch.zeros(2), None))",
    "[torch.zeros(1)] * 5",
    "type('Equal', (), {'__eq__': lambda *_: True, '__float__': lambda _: 1.0})()",
    "iter([1])",
]


def list_samples(unit):
    return [sample for sample in SAMPLES if sample.unit == unit]


@cache
def verify_unit(unit):
    """Run `verify_samples` once. Return each sample's result by name, and the verifications."""
    results = {}

    class RecordingSample(Sample):
        def evaluate(self, evaluator, work, **_):
            results[self.name] = Sample.evaluate(self, evaluator, work)
            return results[self.name]

    samples = [RecordingSample(**vars(sample)) for sample in list_samples(unit)]
    return results, run_with_evaluator(
        [unit], lambda evaluator: verify_samples(evaluator, [unit], samples)
    )


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: f"{sample.unit.name}-{sample.name}")
def test_sample_result(sample):
    results, _ = verify_unit(sample.unit)
    result = results[sample.name]
    assert sample.matches_result(result), f"{result.mistake}\n{format_result(result)}"
    assert len(result.message) < 5000
    assert not re.search("Traceback|_pytest|autograder/", result.message)


@parametrize_units
def test_right_samples_pass_on_other_seeds(unit):
    def list_failures(evaluator):
        failures = []
        for sample in list_samples(unit):
            for seed in (1, 2):
                if (
                    sample.right
                    and not sample.evaluate(evaluator, sample.parse_work(), seed).passed
                ):
                    failures.append((sample.name, seed))
        return failures

    assert run_with_evaluator([unit], list_failures) == []


@parametrize_units
def test_no_broken_symptom_or_leaked_answer(unit):
    _, verifications = verify_unit(unit)
    # The first is that of the samples' results, which `test_sample_result` covers.
    for verification in verifications[1:]:
        assert verification.problems == []


@pytest.mark.quick
@parametrize_units
def test_three_right_and_wrong_samples_per_task(unit):
    counts = Counter((sample.task, sample.right) for sample in read_corpus(unit))
    for task in unit.tasks:
        assert counts[task.name, True] >= 3, task.name
        assert counts[task.name, False] >= 3, task.name


def render_constant_answer(task, expression):
    """Return an answer whose every call and public attribute evaluates to `expression`."""
    if not task.is_class:
        return f"def {task.name}(*_, **__):\n    return {expression}"
    return (
        f"class {task.name}(torch.nn.Module):\n"
        "    def __init__(self, *_, **__):\n        super().__init__()\n"
        f"    def forward(self, *_):\n        return {expression}\n"
        "    def __getattr__(self, name):\n"
        f"        return super().__getattr__(name) if name[0] == '_' else {expression}"
    )


@parametrize_units
def test_malformed_result_fails_without_internal_error(unit):
    def list_unexpected_results(evaluator):
        unexpected_results = []
        for task in unit.tasks:
            for expression in MALFORMED_RESULTS:
                source = render_constant_answer(task, expression)
                sample = Sample(unit, task.name, expression, source, right=False)
                result = sample.evaluate(evaluator, sample.parse_work())
                if result.status != "failed" or result.is_internal_error:
                    unexpected_results.append((task.name, expression, result.evidence))
        return unexpected_results

    assert run_with_evaluator([unit], list_unexpected_results) == []


def normalize_name(name):
    return name.lower().replace("_", "")


@pytest.mark.quick
@parametrize_units
def test_one_check_file_per_task(unit):
    expected_names = [normalize_name(f"test_{task.name}") for task in unit.tasks]
    assert [normalize_name(path.stem) for path in unit.check_paths] == expected_names


@pytest.mark.quick
@parametrize_units
def test_checks_import_only_public_api(unit):
    module_names = []
    for source in decode_python_files(unit.read_files()):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom):
                module_names.append(node.module or "")
            elif isinstance(node, ast.Import):
                module_names.extend(alias.name for alias in node.names)
    for name in module_names:
        assert not re.match(r"autograder(?!\.authoring|\.play\.knobs)|ex\d", name)


def collect_mistakes(modules):
    defined_mistakes = set()
    for module in modules:
        defined_mistakes.update(value for value in vars(module).values() if type(value) is Mistake)
    return defined_mistakes


def collect_unit_mistakes(unit):
    importer = CourseModuleImporter()
    for path in unit.check_paths:
        importer.import_unit_file(unit, path)
    return collect_mistakes(importer.modules)


def collect_shared_mistakes():
    modules = []
    for module_info in pkgutil.iter_modules(authoring.__path__):
        if module_info.name != "plays":
            modules.append(importlib.import_module(f"autograder.authoring.{module_info.name}"))
    return collect_mistakes(modules)


@parametrize_units
def test_every_unit_mistake_has_sample(unit):
    assert {mistake.id for mistake in collect_unit_mistakes(unit)} - COVERED_MISTAKE_IDS == set()


@pytest.mark.quick
def test_every_shared_mistake_has_sample():
    assert {mistake.id for mistake in collect_shared_mistakes()} - COVERED_MISTAKE_IDS == set()


def test_mistake_ids_are_unique_and_kebab_case():
    all_mistakes = collect_mistakes([mistakes, explanations, handles]) | collect_shared_mistakes()
    all_mistakes.update(mistake for _, mistake in explanations.ERROR_PATTERNS)
    for unit in UNITS:
        all_mistakes |= collect_unit_mistakes(unit)
    for mistake_id, count in Counter(mistake.id for mistake in all_mistakes).items():
        assert count == 1, mistake_id
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", mistake_id)
