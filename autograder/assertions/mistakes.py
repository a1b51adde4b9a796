"""The exception that fails a check, and the mistakes that can occur in any task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Mistake:
    """A named cause of failure, with a stable `id`.

    `text` tells the student what happened, why it is wrong and what to inspect. It is shown for
    hidden inputs too, so it must not contain input values.
    """

    id: str
    text: str
    # The function that identifies the mistake in a failed call. `@mistake` sets it.
    symptom: Callable[..., Any] | None = field(default=None, compare=False, repr=False)


@dataclass(eq=False)
class CheckFailure(AssertionError):
    """Student code failed a check.

    `evidence` and `location` are shown for public inputs. For hidden inputs, only `shapes` is.
    """

    mistake: Mistake | None = None
    evidence: str = ""
    shapes: str = ""
    location: str = ""
    # The wrong result or the error, without source lines or prints. Reports group failures by it.
    output: str = ""
    # Whether the student's code raised an exception instead of returning a wrong result.
    raised: bool = False
    # The student's function that raised the exception, which may be an earlier task of the unit.
    raised_in: str = ""
    # The package whose failed import caused the exception, if any.
    package: str = ""
    # The `Call.number` of the call that failed, or 0 for the check's latest call.
    call: int = 0
    # The formatted trace of the student's statements in that call.
    trace: str = ""

    def __str__(self) -> str:
        if self.mistake is None:
            return self.evidence
        return self.mistake.text


RETURNED_NONE = Mistake(
    "returned-none",
    "The function returned None. That is what Python returns when a function ends without a "
    "`return`. Check that every path ends in one, and that you return the value and do not "
    "just print it.",
)
WRONG_TYPE = Mistake(
    "wrong-type",
    "The result does not have the type that the docstring asks for. Compare what you return, and "
    "how many values, with its Returns line and its example.",
)
WRONG_DTYPE = Mistake(
    "wrong-dtype",
    "The values are correct but the tensor's dtype is not. Ids must be int64, to be used as "
    "indices; anything that is multiplied with weights must be floating point. Look at where the "
    "tensor is created.",
)
WRONG_SHAPE = Mistake(
    "wrong-shape",
    "The result has the wrong shape or length. Follow the shapes through your steps, and "
    "find the first that differs from what the docstring leads you to expect.",
)
TRANSPOSED = Mistake(
    "transposed",
    "The result is the expected one transposed: rows and columns are swapped. Check which index "
    "the docstring puts first.",
)
NEGATED = Mistake(
    "negated",
    "The result has the correct magnitude but the wrong sign. Look for a missing or extra minus "
    "sign, or a subtraction with its operands swapped.",
)
NOT_FINITE = Mistake(
    "not-finite",
    "The result contains inf or nan where a finite number is expected. These come from exp of a "
    "large number, log of zero or a division by zero. Find the step where the first one appears.",
)
INPUT_CHANGED = Mistake(
    "input-changed",
    "The function modified one of its arguments, which changes the caller's data. Operators such "
    "as `+=` and `/=`, methods that end in an underscore, and list methods all work in place. "
    "Build a new value instead.",
)
GRADIENT_CUT = Mistake(
    "gradient-cut",
    "The values are correct, but no gradient flows back to an input, so it could never be trained. "
    "`.item()`, `.data`, `.detach()`, `.tolist()`, NumPy, `torch.tensor(...)` and `no_grad` all "
    "detach a value from the computation graph. Look for one of them between that input and the "
    "result.",
)
GRADIENT_DIFFERS = Mistake(
    "gradient-differs",
    "The values are correct but the gradient is not. Follow each use of that input: one of its "
    "paths to the result may be detached from the computation graph, or include an operation with "
    "a different derivative.",
)
GRADIENT_NOT_FINITE = Mistake(
    "gradient-not-finite",
    "The values are correct but the gradient contains inf or nan. An intermediate step may "
    "overflow or take the log of zero, even if its result is discarded later. Make every step "
    "finite.",
)
GLOBAL_RANDOM = Mistake(
    "global-random",
    "The function sampled from, or reseeded, a global random number generator (torch's, NumPy's or "
    "Python's). Results then depend on whatever else the program does. Every random call must use "
    "the generator or seed that you were given.",
)
GENERATOR_RESEEDED = Mistake(
    "generator-reseeded",
    "The function seeded the generator that it was given. That resets its state, so every call "
    "gets the same random numbers. The caller seeds the generator: only sample from it.",
)
NOT_INITIALISED = Mistake(
    "module-not-initialised",
    "`nn.Module`'s own constructor has not run, so the module cannot register its parameters and "
    "submodules. `super().__init__()` has to come first in yours, with both pairs of parentheses.",
)
ATTRIBUTE_MISSING = Mistake(
    "attribute-missing",
    "The object lacks an attribute or a method that the docstring names, or it holds "
    "something else. Check the spelling, and that it is assigned to `self` and not to a local "
    "variable.",
)
TIME_LIMIT = Mistake(
    "time-limit",
    "The code was still running, or waiting, when it reached the time limit. The inputs here are "
    "small, so look for a loop whose condition never changes, or a sleep.",
)
MEMORY_LIMIT = Mistake(
    "memory-limit",
    "The code exceeded the memory limit. The inputs here are small, so look for a size that is "
    "wrong, or a list that never stops growing.",
)
DISK_LIMIT = Mistake(
    "disk-limit",
    "The code wrote more files or data than the limit allows. No task needs to write a file.",
)
PROCESS_ENDED = Mistake(
    "process-ended",
    "The code ended or crashed the Python process that ran it, so there was no result. A task "
    "must return its answer: look for an exit call or for low-level code.",
)
BAD_REPLY = Mistake(
    "bad-reply",
    "The process that ran the code sent something other than a result. Remove any code that "
    "writes to file descriptors or changes the kit itself.",
)
# The ids of the mistakes that report a resource limit or a terminated worker.
LIMITS = {TIME_LIMIT.id, MEMORY_LIMIT.id, DISK_LIMIT.id, PROCESS_ENDED.id}


def build_missing_package_mistake(name: str) -> Mistake:
    """Build the mistake for an import of the unavailable package `name`."""
    return Mistake(
        "missing-package",
        f"This task needs `{name}`, which could not be imported where it was checked. Rely only on "
        "the standard library, torch and NumPy, and keep your own helper modules with your work.",
    )


def build_missing_import_mistake(task: str, unit: str) -> Mistake:
    """Build the mistake for using `task` without importing it from `unit`."""
    return Mistake(
        "undefined-name",
        f"`{task}` is a task of another unit, so it is not defined in this file. To use your "
        f"answer from there, add this line to the imports here: `from {unit} import {task}`",
    )


def build_scaling_mistake(size: int, too_large: bool) -> Mistake:
    """Build the mistake for a result that is multiplied or divided by the dimension `size`."""
    direction = "large" if too_large else "small"
    return Mistake(
        "scaled-by-size",
        f"The result is exactly {size} times too {direction}, and {size} is one of the sizes in "
        "this call. Check where you sum and where you average, and which size you divide by.",
    )


def banned(names: list[str]) -> Mistake:
    """Build the mistake for calling the banned functions or libraries in `names`."""
    quoted_names = " and ".join(f"`{name}`" for name in names)
    return Mistake(
        "banned-builtin",
        f"The code called the built-in {quoted_names}, which this task bans because it does the "
        "work that you are here to learn. The docstring lists what is banned; build the result "
        "from smaller steps.",
    )
