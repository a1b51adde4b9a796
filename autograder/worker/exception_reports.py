"""Describing an exception from student code as plain data."""

import linecache
import re
import traceback
from types import FrameType

from torch import Tensor

from autograder.worker.loading import FAILED_PACKAGE_ATTRIBUTE
from autograder.worker.messages import ExceptionReport, ExceptionStage
from autograder.worker.operation_log import FramePredicate

VARIABLE_NAME = re.compile(r"(?<![.\w])[^\W\d]\w*")


def sanitize_text(text: str, max_length: int) -> str:
    """Truncate `text`, and replace what UTF-8 cannot encode."""
    return text[:max_length].encode(errors="replace").decode()


def describe_exception(
    error: BaseException,
    is_student_frame: FramePredicate,
    stage: ExceptionStage = ExceptionStage.CALL,
) -> ExceptionReport:
    report = ExceptionReport(type(error).__name__, sanitize_text(str(error), 600), stage=stage)
    report.bases = [base.__name__ for base in type(error).__mro__[1:10]]
    report.package = sanitize_text(str(getattr(error, FAILED_PACKAGE_ATTRIBUTE, "")), 100)
    if isinstance(error, NameError):
        report.undefined_name = sanitize_text(str(error.name or ""), 100)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if is_student_frame(frame):
            report.function = frame.f_code.co_name
            report.origin = frame.f_code.co_filename
            report.line = line or frame.f_code.co_firstlineno
            report.code = sanitize_text(linecache.getline(report.origin, report.line).strip(), 300)
            report.shapes = describe_named_tensors(report.code, frame)
            break
    return report


def describe_named_tensors(code: str, frame: FrameType) -> dict[str, str]:
    """Return the shape and dtype of each tensor of `frame` that the line `code` names."""
    shapes = {}
    for name in VARIABLE_NAME.findall(code):
        value = frame.f_locals.get(name, frame.f_globals.get(name))
        if isinstance(value, Tensor):
            shapes[name] = f"{tuple(value.shape)} {str(value.dtype).removeprefix('torch.')}"
    return shapes
