"""Explain the exceptions of student code: map Python's and torch's errors to mistakes."""

import builtins
import re
from itertools import islice

from autograder.assertions import mistakes
from autograder.assertions.formatting import join_nonempty_lines
from autograder.assertions.mistakes import Mistake
from autograder.common.text import format_single_line
from autograder.worker.messages import ExceptionReport, ExceptionStage

NOT_CALLED = Mistake(
    "function-not-called",
    "A function or a method was used as if it were its return value. Its name alone does not call "
    "it: a call needs parentheses, with any arguments inside them.",
)
NOT_AN_INT = Mistake(
    "size-not-an-int",
    "A size or an index on this line is not an int. The usual cause is a float: `/` always gives "
    "one, even when the division is exact, and so does multiplying by a fraction. Look at where "
    "those numbers were computed.",
)
NEGATIVE_STEP = Mistake(
    "negative-slice-step",
    "A tensor was sliced with a negative step. That reverses a list or a NumPy array, but torch "
    "does not allow it. Read about `torch.flip`.",
)
SIZE_NOT_A_TUPLE = Mistake(
    "size-not-a-tuple",
    "`randint` was given only plain numbers, but after the range it needs the shape of its result, "
    "as a tuple. Parentheses alone do not make one: a tuple of one item needs a comma too.",
)
GENERATOR_UNNAMED = Mistake(
    "generator-not-named",
    "The generator was passed by position, so torch read it as a different parameter. Torch's "
    "random functions accept it only as a keyword argument.",
)
TENSORS_NOT_LISTED = Mistake(
    "tensors-not-listed",
    "`cat` and `stack` take one list that holds all the tensors to join. Here the first argument "
    "is a single tensor. Check the brackets, and whether the tensors were already joined.",
)
MATH_ON_TENSOR = Mistake(
    "math-on-tensor",
    "A function of Python's `math` module was given a tensor with several elements, but it takes "
    "one number. Torch has functions of the same names, which are elementwise and differentiable.",
)
TORCH_ON_NUMBER = Mistake(
    "torch-on-number",
    "A torch function was given a plain Python number, and it takes only tensors. `.item()` and "
    "`float` give plain numbers. Either keep the value as a tensor, or use the `math` module on "
    "it.",
)
KEEPDIM_WITHOUT_DIM = Mistake(
    "keepdim-without-dim",
    "`keepdim` was given without a dimension. It only says whether the dimension that you reduce "
    "stays, with size 1. You still have to name that dimension.",
)
FRACTIONS_INTO_INTEGERS = Mistake(
    "fractions-into-integers",
    "An in-place operation, such as `/=` or `+=`, tried to store floats in a tensor of integers. A "
    "tensor keeps its dtype, and so does its clone. The same operation, when it is not in place, "
    "makes a new tensor that can hold floats.",
)

CALLABLE_TYPE = "'(function|method|builtin_function_or_method)'"
# (mistake, pattern for the error message, pattern for the student's line). Both must match.
# These take precedence over `EXPLANATIONS`, which are less specific.
API_MISUSE_PATTERNS = [
    (NOT_CALLED, f"operand type.*{CALLABLE_TYPE}", ""),
    (NOT_CALLED, f"^{CALLABLE_TYPE} object is not subscriptable", ""),
    (NOT_AN_INT, "^slice indices must be integers|tuple of ints, ?(not|but got) float", ""),
    (NOT_AN_INT, "^'float' object cannot be interpreted as an integer", ""),
    (NEGATIVE_STEP, "^step must be greater than zero$", ": *-"),
    (SIZE_NOT_A_TUPLE, r"^randint\(\) received .* got \(int(, int)*(, generator=[\w.]+)?\)", ""),
    (GENERATOR_UNNAMED, r"(got \([^)=]*|but got |, not )torch\._C\.Generator", ""),
    (TORCH_ON_NUMBER, r"^(log\w*|exp|sqrt)\(\): .*must be Tensor, not (float|int)$", ""),
    (TENSORS_NOT_LISTED, r"^(cat|[hv]?stack)\(\): .* tuple of Tensors, not Tensor$", ""),
    (MATH_ON_TENSOR, "only one element", r"^(?!.*\b(float|tensor)\().*\bmath\.(exp|log|tanh)\("),
    (KEEPDIM_WITHOUT_DIM, r"got \(keepdims?=bool, \)", ""),
    (FRACTIONS_INTO_INTEGERS, "(Float|Double) can't be cast to .* type (Long|Int)", ""),
]


# Each pattern is searched for in "ExceptionClass: message". The first match is used.
ERROR_PATTERNS: list[tuple[str, Mistake]] = [
    (r"^TimeLimit", mistakes.TIME_LIMIT),
    (r"^MemoryError|can't allocate memory|Unable to allocate|bad_alloc", mistakes.MEMORY_LIMIT),
    (r"^OSError.*(File too large|Too many open files)", mistakes.DISK_LIMIT),
    (r"^SystemExit", mistakes.PROCESS_ENDED),
    (
        r"before Module.__init__\(\) call|no attribute '_(modules|parameters|buffers|\w+_hooks)'",
        mistakes.NOT_INITIALISED,
    ),
    (
        r'missing the required "forward"',
        Mistake(
            "forward-missing",
            "A module without a `forward` method was called. If it is yours, check that method's "
            "spelling and indentation. An `nn.ModuleList` has none: loop over its layers.",
        ),
    ),
    (
        r"^TypeError: cannot assign .* as parameter",
        Mistake(
            "parameter-reassigned",
            "A plain tensor was assigned to a name that holds an `nn.Parameter`. Compute its "
            "values before you wrap it, or modify it in place with gradient tracking off.",
        ),
    ),
    (
        r"^NotImplementedError: $",
        Mistake(
            "stub-left",
            "The code reached the placeholder `raise NotImplementedError()`. Delete that line, "
            "and end the function by returning your answer.",
        ),
    ),
    (
        r"^NotCallableError",
        Mistake(
            "name-reused",
            "The task's name now holds a value instead of its function, because a later line "
            "assigned to it. Give that variable another name, and run the task's definition again.",
        ),
    ),
    (
        r"not compiled with (CUDA|XPU)|No (CUDA|HIP) GPUs|no NVIDIA driver|support for mps devices"
        r"|same device|on different devices",
        Mistake(
            "fixed-device",
            "The code asks for a GPU by name, but tasks are checked on the CPU. Leave tensors "
            "where they are, and make new ones on the same device as the arguments.",
        ),
    ),
    (
        r"^InputUnavailableError",
        Mistake(
            "asks-for-input",
            "The code called `input()`, but a check provides no keyboard input. Everything that a "
            "task needs comes in through its arguments.",
        ),
    ),
    (
        r"^RecursionError",
        Mistake(
            "endless-recursion",
            "A function kept calling itself and never stopped. If you meant torch's function of "
            "the same name, note that the name now refers to yours. Otherwise, add a base case.",
        ),
    ),
    (
        r"^ResultTooLargeError",
        Mistake(
            "result-too-large",
            "The result is far larger than any correct answer. Check the sizes that you build it "
            "from, and what broadcasting does to them.",
        ),
    ),
    (
        r"^PermissionError|^FileNotFoundError|can't start new thread",
        Mistake(
            "outside-access",
            "The code tried to access a file, a process or the network. A task gets all that it "
            "needs through its arguments, and grading allows nothing else.",
        ),
    ),
    (
        r"^NameError|^UnboundLocalError",
        Mistake(
            "undefined-name",
            "This line uses a name that is not defined at that point. Check its spelling and its "
            "import. A variable from the lecture, such as `stoi` or `W`, exists in a task only if "
            "it is one of the arguments.",
        ),
    ),
    (
        r"^(ModuleNotFound|Import)Error",
        Mistake(
            "import-failed",
            "An import that this task needs failed. Rely only on the standard library, torch and "
            "NumPy, and keep your own helper modules with your work.",
        ),
    ),
    (
        r"^KeyError: tensor\(",
        Mistake(
            "tensor-as-key",
            "A tensor was used as a dictionary key. `tensor(3)` is a different key from `3`, so "
            "the lookup fails. Turn the tensor into a Python number first.",
        ),
    ),
    (
        r"shapes cannot be multiplied|size mismatch, got|batch2 tensor|inconsistent tensor size",
        Mistake(
            "matmul-mismatch",
            "A matrix product got incompatible shapes. `(n, k) @ (k, m)` needs the two inner sizes "
            "to be equal. Check the order of the operands, and whether one needs transposing or "
            "flattening.",
        ),
    ),
    (
        r"must match the (size of tensor|existing size)|match the broadcast shape|shape mismatch"
        r"|Sizes of tensors must match|stack expects each tensor|Expected input batch_size"
        r"|could not be broadcast|must have same number of dimensions",
        Mistake(
            "shape-mismatch",
            "Two tensors on this line have incompatible shapes. Broadcasting aligns shapes from "
            "the right, and each pair of sizes must be equal or include a 1. Concatenation needs "
            "equal sizes in all other dimensions. Find the size that does not match.",
        ),
    ),
    (
        r"view size is not compatible",
        Mistake(
            "view-not-contiguous",
            "`view` was called on a non-contiguous tensor: its elements are not in order in "
            "memory, as happens after a transpose or a slice. A view never moves data, so it "
            "cannot give this shape. Ask whether you want that transpose; if so, a copy has to be "
            "made.",
        ),
    ),
    (
        r"is invalid for input of size",
        Mistake(
            "reshape-size",
            "The new shape does not have the same number of elements as the tensor. Take every "
            "size from the arguments' shapes, not from a number that fits one example.",
        ),
    ),
    (
        r"same dtype|[Ee]xpected scalar type|can't be cast to|[Ee]xpected (a )?dtype|used as "
        r"indices must be|not implemented for '|floating point (or|and) complex|only applicable "
        r"to index tensor|dtypes match|Expected self.dtype|expected target dtype",
        Mistake(
            "dtype-mismatch",
            "A tensor on this line has the wrong dtype. Indices must be integers; matrix products, "
            "means and gradients need floating point, with the same dtype for both operands. See "
            "where each tensor was created, and convert it there.",
        ),
    ),
    (
        r"leaf Variable that requires grad",
        Mistake(
            "in-place-on-leaf",
            "A tensor that tracks gradients was changed in place while autograd was recording. "
            "Torch does not allow this for a leaf of the computation graph. Update parameters with "
            "gradient tracking off; anywhere else, create a new tensor.",
        ),
    ),
    (
        r"modified by an inplace operation|is being modified inplace",
        Mistake(
            "in-place-breaks-backward",
            "A value that the backward pass needs was overwritten in place. Look for `+=`, `/=`, "
            "an indexed assignment or a method that ends in an underscore, and make a new tensor "
            "there instead.",
        ),
    ),
    (
        r"backward through the graph a second time",
        Mistake(
            "backward-twice",
            "`backward` ran twice through the same computation graph, which is freed after the "
            "first time. Each backward pass needs a forward pass of its own: check what is "
            "computed outside the loop, or carried over from the previous step.",
        ),
    ),
    (
        r"does not require grad and does not have a grad_fn",
        Mistake(
            "nothing-to-differentiate",
            "`backward` was called on a value that is not connected to any tensor that tracks "
            "gradients. Look for `no_grad` around the forward pass, a `.detach()`, or a "
            "parameter that was replaced by a new tensor.",
        ),
    ),
    (
        r"implicitly created only for scalar",
        Mistake(
            "backward-on-many",
            "`backward` was called on a tensor with several elements. A loss is a scalar: reduce "
            "it to one number first.",
        ),
    ),
    (
        r"Can't call numpy\(\) on Tensor that requires grad",
        Mistake(
            "numpy-on-tracked",
            "A tensor that tracks gradients was passed to NumPy, which autograd cannot "
            "differentiate. Where gradients must flow, use torch's own operations.",
        ),
    ),
    (
        r"Dimension out of range|too many indices",
        Mistake(
            "no-such-dimension",
            "This line names a dimension that the tensor does not have. Dimensions count from 0, "
            "and a sum or an integer index removes one.",
        ),
    ),
    (
        r"out of bounds|index out of range|must be smaller than num_classes",
        Mistake(
            "index-out-of-range",
            "An index on this line is out of range. Check that it indexes the dimension you mean, "
            "and that every size comes from the arguments.",
        ),
    ),
    (
        r"cannot be converted to Scalar|only one element tensors|more than one value is ambiguous",
        Mistake(
            "many-for-one",
            "A tensor with several elements was used where Python needs one number or one truth "
            "value. Reduce it or select an element; to join tensors, use torch's functions for it.",
        ),
    ),
    (
        r"probability tensor contains|invalid multinomial distribution",
        Mistake(
            "not-probabilities",
            "The weights given to the sampler are negative, not finite, or all zero. It needs "
            "probabilities, which logits are not.",
        ),
    ),
]
GRAD_IS_NONE = Mistake(
    "grad-is-none",
    "This line uses a `.grad` that is None. A gradient exists only after `backward`, only until "
    "it is cleared, and only on the original leaf tensor, not on one computed from it. Check "
    "the order of your steps.",
)
WRONG_SIGNATURE = Mistake(
    "wrong-signature",
    "The function could not be called with the arguments in its stub. Restore the stub's `def` "
    "line, with the same parameters in the same order and the same defaults.",
)
# The ids of mistakes that mean the same in every task. A task's `errors` cannot override them.
TASK_INDEPENDENT_MISTAKE_IDS = {
    "asks-for-input",
    "disk-limit",
    "fixed-device",
    "import-failed",
    "memory-limit",
    "module-not-initialised",
    "name-reused",
    "outside-access",
    "process-ended",
    "stub-left",
}


STAGE_HEADINGS = {
    ExceptionStage.LOAD: "While loading a line that the task needs:",
    ExceptionStage.BACKWARD: "While backpropagating through the result:",
    ExceptionStage.RESULT: "While using the result:",
}
# The worker raises these to interrupt student code. Their names and messages are not shown.
INTERRUPTION_KINDS = ("TimeLimit", "InputUnavailableError")
MAX_SHOWN_SHAPES = 8


def diagnose_exception(error: ExceptionReport) -> Mistake | None:
    """Return the mistake that explains `error` in any task, or None if no pattern matches."""
    if error.stage == ExceptionStage.NO_RESULT:
        return mistakes.RETURNED_NONE
    is_limit_error = error.kind in ("ResultTooLargeError", "TimeLimit")
    if error.stage == ExceptionStage.RESULT and not is_limit_error:
        return mistakes.WRONG_TYPE
    text = f"{error.kind}: {error.message}"
    # Without an origin, the exception was raised outside the student's code.
    if not error.origin and re.search("^TypeError.*(positional|keyword(-only)?) argument", text):
        return WRONG_SIGNATURE
    if not error.origin and re.search(r"^AttributeError: .* has no attribute '[^_]", text):
        return mistakes.ATTRIBUTE_MISSING
    if "NoneType" in text and ".grad" in error.code:
        return GRAD_IS_NONE
    for mistake, message_pattern, code_pattern in API_MISUSE_PATTERNS:
        if re.search(message_pattern, error.message) and re.search(code_pattern, error.code):
            return mistake
    for pattern, mistake in ERROR_PATTERNS:
        if re.search(pattern, text):
            return mistake
    return None


def get_public_exception_name(error: ExceptionReport) -> str:
    """Return the class name if it is a built-in. A custom name could leak hidden inputs."""
    if isinstance(getattr(builtins, error.kind, None), type):
        return error.kind
    return "an exception"


def format_exception_summary(error: ExceptionReport) -> str:
    """Return one line that identifies `error`, without the student's code or variable names."""
    if error.stage == ExceptionStage.NO_RESULT:
        return "got None"
    if error.kind == "NotCallableError":
        return format_single_line(error.message)
    kind = format_single_line(error.kind, 60)
    return f"{kind}: {format_single_line(error.message, 400)}".rstrip(": ")


def format_exception_report(error: ExceptionReport) -> str:
    """Return the student's line that raised, the shapes of its tensors, and the summary."""
    if error.stage == ExceptionStage.NO_RESULT:
        return format_exception_summary(error)
    lines = [STAGE_HEADINGS.get(error.stage, "")]
    if error.origin:
        lines.append(f"in {format_single_line(error.function, 60)}, line {error.line}:")
        lines.append(f"    {format_single_line(error.code)}")
    for name, shape in islice(error.shapes.items(), MAX_SHOWN_SHAPES):
        lines.append(f"    {format_single_line(name, 40)} is {format_single_line(shape, 60)}")
    if error.kind not in INTERRUPTION_KINDS:
        lines.append(format_exception_summary(error))
    return join_nonempty_lines(*lines)
