"""The requests that a worker accepts, and its reply."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

# The libraries whose direct calls a worker can log.
LOGGABLE_PACKAGES = {"torch", "numpy", "scipy"}
# A global that marks each module that was loaded from a student's code.
STUDENT_MODULE_MARKER = "__student_work__"


class AuditLevel(StrEnum):
    """What an audit hook refuses, in order to predict a grade where no sandbox applies."""

    NONE = "none"
    # New processes, and the network.
    PROCESSES = "processes"
    # Those, and files outside the scratch directory and the libraries.
    FILES = "files"


class SourceStatement(Struct):
    """A top-level statement of a student's, from `line` of the file or cell `origin`."""

    source: str
    origin: str
    line: int
    binds: list[str]
    is_import: bool = False
    # Whether its effects on the process may remain after the program is unloaded.
    may_change_process: bool = False
    # If set, `source` is not run: the one name in `binds` is taken from this program.
    substitute: "Program | None" = None

    @property
    def statement_id(self) -> str:
        return f"{self.origin}:{self.line}"


class Program(Struct):
    """The statements that define one task."""

    statements: list[SourceStatement]
    # The student's helper modules, by dotted name.
    modules: dict[str, list[SourceStatement]] = {}
    # After `statements` have run, each of these names is bound from a program of its own.
    dependencies: dict[str, "Program"] = {}
    # Whether it runs as `__main__`, in a temporary directory.
    is_script: bool = False
    # For a script, the source of each module that it loads by name or by path.
    files: dict[str, str] = {}
    # The submitted data files that the code names, by relative path.
    data_files: dict[str, bytes] = {}

    def list_programs(self) -> list["Program"]:
        """List this program and, recursively, its dependencies and substitutes."""
        nested_programs = list(self.dependencies.values())
        for statements in (self.statements, *self.modules.values()):
            for statement in statements:
                if statement.substitute:
                    nested_programs.append(statement.substitute)
        programs = [self]
        for program in nested_programs:
            programs += program.list_programs()
        return programs

    def list_all_statements(self) -> list[SourceStatement]:
        """List the statements of every module of every program in `list_programs`."""
        statements = []
        for program in self.list_programs():
            statements += program.statements
            for module_statements in program.modules.values():
                statements += module_statements
        return statements

    def may_change_process(self) -> bool:
        # The modules in `files` have not been analyzed.
        if self.files:
            return True
        return any(statement.may_change_process for statement in self.list_all_statements())


class WarmUpRequest(Struct, tag=True):
    """Import torch's compiler, so that the import does not count against a student's time."""


class LoadRequest(Struct, tag=True):
    """Load `program`, and make its `task_name` the function that later requests call.

    Without a program, the function is taken from the namespace that the worker was created with.
    """

    task_name: str
    program: Program | None
    # The CPU time of one statement, and of each later call.
    timeout_seconds: float
    audit_level: AuditLevel = AuditLevel.NONE
    # The ids of statements that get only the minimum timeout.
    low_priority_statements: list[str] = []
    # The data files of the units that the task uses.
    unit_data: dict[str, bytes] = {}


class InvokeRequest(Struct, tag=True, frozen=True):
    """Call the loaded task, a retained object, or a probe that receives one of those."""

    # From `serialize_call`: the probe or None, the positional arguments and the keywords.
    serialized_call: bytes
    # Whether the objects that the previous check retained can be released.
    starts_check: bool = False
    # The retained object to call, or 0 for the task. With `method`, that attribute is called.
    target_id: int = 0
    method: str = ""
    # The id to retain the result under, or 0.
    result_id: int = 0
    # Added to the seed of torch's global generator, so that an object's calls draw differently.
    seed_offset: int = 0
    return_gradients: bool = False
    # The target's attributes whose gradients are returned after those of the arguments.
    gradient_attributes: tuple[str, ...] = ()
    return_arguments: bool = False
    log_operations: bool = False
    log_packages: bool = False
    # None allows a global generator only if no argument is a generator.
    allow_global_random: bool | None = None
    trace: bool = False


WorkerRequest = WarmUpRequest | LoadRequest | InvokeRequest


class ExceptionStage(StrEnum):
    """What the worker was doing when an exception was raised."""

    LOAD = "load"
    CALL = "call"
    BACKWARD = "backward"
    # A probe raised while it used the task's result, or because that result was None.
    RESULT = "result"
    NO_RESULT = "no result"


class ExceptionReport(Struct):
    """An exception, located at the student's innermost line. Checks read it as `call.error`."""

    # The name of its class, and in `bases` those of the base classes.
    kind: str
    message: str
    bases: list[str] = []
    function: str = ""
    origin: str = ""
    line: int = 0
    code: str = ""
    # The shape and dtype of each tensor that `code` names.
    shapes: dict[str, str] = {}
    stage: ExceptionStage = ExceptionStage.CALL
    # The library that failed to import, if that was the error.
    package: str = ""
    # For a NameError, the name.
    undefined_name: str = ""


class TraceStep(Struct):
    """A statement of the student's, with the values that one of its runs read and produced."""

    function: str
    line: int
    code: str
    inputs: list[str] = []
    outputs: list[str] = []
    remarks: list[str] = []
    raised: bool = False
    run_count: int = 0
    # The run that the other fields describe, counted from 1.
    run_number: int = 0
    # Whether tracing stopped before the call did.
    is_truncated: bool = False


class WorkerReply(Struct):
    """What a worker reports. None of it is trusted. Fields typed Any hold serialized values."""

    error: ExceptionReport | None = None
    printed: str = ""
    value: Any = None
    facts: Any = None
    arguments: Any = None
    gradients: Any = None
    # The next three identify arguments by position or keyword.
    changed_arguments: list[int | str] = []
    reseeded_arguments: list[int | str] = []
    callback_calls: list[tuple[int | str, list[Any]]] = []
    operations: list[str] = []
    used_global_random: bool = False
    timed_out_statements: list[str] = []
    trace_steps: list[TraceStep] = []
