"""Which global names a compiled function reads."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType


def walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


@lru_cache(maxsize=1024)
def list_global_reads(code: CodeType) -> list[str]:
    names = set()
    for nested_code in walk_code(code):
        for instruction in dis.get_instructions(nested_code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.add(instruction.argval)
    return sorted(names)
