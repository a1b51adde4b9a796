"""Testing units before students see them."""

import doctest
import inspect
import runpy
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.assertions.mistakes import Mistake
from autograder.assertions.symptoms import audit_symptoms
from autograder.common.limits import Limits
from autograder.common.storage import write_atomically
from autograder.common.text import format_single_line
from autograder.course.directory import Course
from autograder.course.samples import SHORT_LIMITS, Sample, list_reference_samples, read_samples
from autograder.course.secret import derive_hidden_seed
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.percent import join_cells
from autograder.curriculum.regions import SOLUTION
from autograder.curriculum.scanning import find_leaks
from autograder.curriculum.stubs import render_public_source, render_stub_module
from autograder.curriculum.unit_files import decode_python_files
from autograder.curriculum.units import Task, Unit
from autograder.execution.executors import InProcessExecutor
from autograder.execution.sandbox import SandboxMode, SandboxPolicy
from autograder.grading.cache_keys import build_grader_setup
from autograder.grading.jobs import GradingJob
from autograder.grading.pool import GraderPool
from autograder.judge.evaluator import Evaluator, run_with_evaluator
from autograder.judge.model import StudentWork
from autograder.results import TaskResult
from autograder.results.text import format_result
from autograder.submission.attempts import TaskAttempt
from autograder.submission.candidates import CandidateProgram
from autograder.submission.files import SubmissionFiles
from autograder.worker.data_files import DataFiles


@dataclass
class Verification:
    """One property of the units, which holds if `problems` is empty."""

    text: str
    problems: list[str]
    notes: list[str] = field(default_factory=list)


def verify_units(
    course: Course, units: Sequence[Unit], confinement: SandboxMode
) -> Iterator[Verification]:
    """Test a course's units from a copy of their shipped files, so that a missing file fails."""
    seed = derive_hidden_seed(course, next(iter(course.assignments)))
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        shipped = [unit if unit.is_builtin else copy_unit(unit, root) for unit in units]
        yield from verify_scores(course, units, confinement, seed)
        samples = [
            each for unit in shipped for each in read_samples(unit, course.sample_answers_directory)
        ]
        yield from run_with_evaluator(
            shipped,
            lambda evaluator: verify_samples(
                evaluator, shipped, samples, int(seed, 16), course.limits
            ),
            course.list_hidden_checks(),
        )
    yield Verification(
        "The worked examples are right", [each for u in units for each in list_doctest_failures(u)]
    )


def copy_unit(unit: Unit, root: Path) -> Unit:
    for name, data in unit.read_files().items():
        write_atomically(root / name, data)
    return replace(unit, root=root)


def verify_scores(
    course: Course, units: Sequence[Unit], confinement: SandboxMode, seed: str
) -> Iterator[Verification]:
    policy = SandboxPolicy(confinement, course.limits, [str(course.root)])
    setup = build_grader_setup(course.units, units, course.list_hidden_checks(), seed, policy)
    with closing(GraderPool(1, policy, setup)) as pool:

        def grade_units(build_text: Any) -> list[TaskResult]:
            files = SubmissionFiles({unit.path.name: build_text(unit).encode() for unit in units})
            grades = pool.grade(GradingJob([files], "", {})).units.values()
            return [task for unit in grades for task in unit.tasks if task.task not in questions]

        questions = {question.name for unit in units for question in unit.questions}
        failed = [r for r in grade_units(lambda unit: join_cells(list(unit.cells))) if not r.passed]
        yield Verification("The reference scores 100%", list(map(format_result, failed)))
        started = [r.task for r in grade_units(render_stub_module) if r.status != "not_started"]
        yield Verification(
            "The stubs score 0%", [f"{task} passes as it is given" for task in started]
        )
        empty_results = grade_units(
            lambda unit: SOLUTION.sub(r"\1return None", join_cells(list(unit.cells)))
        )
        accepted = [r.task for r in empty_results if r.passed or r.is_internal_error]
        yield Verification(
            "An empty answer fails", [f"{t}: its checks do not say so" for t in accepted]
        )


def verify_samples(
    evaluator: Evaluator,
    units: Sequence[Unit],
    samples: Sequence[Sample],
    hidden_seed: int | None = None,
    limits: Limits | None = None,
) -> list[Verification]:
    """Evaluate the samples in this process, since they are the author's code."""
    mismatches, named = [], set()
    with audit_symptoms() as audit:
        for sample in [
            *(each for unit in units for each in list_reference_samples(unit)),
            *samples,
        ]:
            result = sample.evaluate(
                evaluator, sample.parse_work(), hidden_seed=hidden_seed, limits=limits
            )
            named.add(result.mistake)
            if not sample.matches_result(result):
                mismatches.append(
                    f"{sample.name} came out as {result.state}: {format_result(result)}"
                )
    modules = [
        module for unit in units for module in list_check_modules(unit, evaluator.catalog.importer)
    ]
    values = (value for module in modules for value in vars(module).values())
    unexercised_ids = sorted({each.id for each in values if isinstance(each, Mistake)} - named)
    broken = [f"{mistake.id}: {describe_error(error)}" for mistake, error in audit.broken_symptoms]
    leaks = [leak for unit in units for leak in list_unit_leaks(evaluator, unit)]
    leaks += find_leaks([unit for unit in units if not unit.is_builtin])
    return [
        Verification(f"Sample answers get their verdicts ({len(samples)} tried)", mismatches),
        Verification(
            "No symptom raises",
            list(dict.fromkeys(broken)),
            [f"No sample answer makes these fire: {', '.join(unexercised_ids)}"]
            * bool(unexercised_ids),
        ),
        Verification("No answer is in the lessons, hints or checks", leaks),
    ]


def describe_error(error: Exception) -> str:
    inner = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in inner if "assertions" not in Path(frame.filename).parts]
    location = f" ({Path(frames[0].filename).name}:{frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {format_single_line(str(error), 300)}{location}"


def list_check_modules(unit: Unit, importer: CourseModuleImporter) -> list[ModuleType]:
    files = {str(unit.root / name) for name in unit.read_files()}
    return [module for module in importer.modules if getattr(module, "__file__", "") in files]


def list_unit_leaks(evaluator: Evaluator, unit: Unit) -> list[str]:
    """List each copy of an answer, renamed or not, and each helper that passes as one."""
    files = unit.read_files()
    texts = {unit.path.name: render_public_source(unit)} | {
        name: text for name in files for text in decode_python_files({name: files[name]})
    }
    leaks = [
        f"{task}: {part} is in {location}"
        for location, text in texts.items()
        for task, part in list_leaked_expressions(unit.tasks, text)
    ]
    modules = list_check_modules(unit, evaluator.catalog.importer)
    helpers = {
        value: name
        for each in modules
        for name, value in vars(each).items()
        if is_defined_by_checks(value)
    }
    return leaks + [
        f"{task.name}: the checks' own {name} is a working answer"
        for task in unit.tasks
        for helper, name in helpers.items()
        if passes_as_answer(evaluator, unit, task, helper)
    ]


def is_defined_by_checks(value: Any) -> bool:
    """Return whether `value` is a function or class that is not from a library."""
    is_definition = inspect.isfunction(value) or inspect.isclass(value)
    return is_definition and not value.__module__.startswith(("torch", "autograder.assertions"))


def passes_as_answer(evaluator: Evaluator, unit: Unit, task: Task, helper: Any) -> bool:
    with suppress(TypeError, ValueError):
        inspect.signature(helper).bind(*task.parameters)
        executor = InProcessExecutor({task.name: helper}, SHORT_LIMITS, allow_debugger=False)
        work = StudentWork([unit], lambda _: {task.name: TaskAttempt([CandidateProgram()])})
        return evaluator.evaluate(work, [task], executor)[0].result.passed
    return False


def list_doctest_failures(unit: Unit) -> list[str]:
    reports: list[str] = []
    with closing(DataFiles(unit.data)) as data, data.make_readable():
        namespace = runpy.run_path(str(unit.path))
        for task in unit.tasks:
            finder = doctest.DocTestFinder(exclude_empty=True)
            for test in finder.find(namespace[task.name], task.name, False, namespace):
                doctest.DocTestRunner(verbose=False).run(test, out=reports.append)
    return [report.lstrip("*\n") for report in reports]
