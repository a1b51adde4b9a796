"""Translating IPython's syntax to plain Python. Every line keeps its number."""

import keyword
import re

# Cell magics that run their cell as Python. The others (%%bash, %%html) contain no answers.
PYTHON_CELL_MAGICS = ("time", "capture", "prun")
MAGIC_LINE = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?P<timed_target>(?:[\w, ]+= *)?)%(?:time|prun) "
    r"|%run (?P<run>.*)|%(?:set_)?env +(?P<variable>\w+)[= ](?P<value>.*)|(?P<pylab>%pylab.*)"
    r"|^%aimport (?P<aimport>.*)"
    r"|(?:\w+ *= *)?[%!] ?[a-zA-Z%./].*|\?*[\w.]+\?\??$|\?+[\w.]+$)",
    re.MULTILINE,
)
PYLAB_IMPORTS = "import numpy, numpy as np, matplotlib.pyplot as plt; from numpy import *"
PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:| *\.\.\.:)(?: |$)", re.MULTILINE)
FIRST_INDENT = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)*([ \t]*)")
# `%run` as nbconvert exports it, and its equivalent in plain Python. The group is the path.
RUN_FILE_CALL = re.compile(
    r"""(?:get_ipython\(\)\.run_line_magic\('run', '(?:-\w )*"?|exec\(open\(['"])([^'"]+)"""
)


def normalize_cell(text: str) -> str:
    """Remove pasted prompts, and the first line's indentation from all lines, as IPython does."""
    if text.lstrip().startswith((">>>", "In [")):
        text = PROMPT.sub("", text)
    match = FIRST_INDENT.match(text)
    if match and match[1]:
        return re.sub(f"^{match[1]}", "", text, flags=re.MULTILINE)
    return text


def translate_line_magics(text: str) -> str:
    """Replace each magic with the Python that binds the same names, or else with `pass`."""
    return MAGIC_LINE.sub(_translate_line_magic, text)


def _translate_line_magic(match: re.Match[str]) -> str:
    if match["run"]:
        code = f"get_ipython().run_line_magic('run', {match['run'].strip()!r})"
    elif match["aimport"]:
        code = f"get_ipython().run_line_magic('aimport', {match['aimport'].strip()!r})"
    elif match["variable"]:
        code = f"import os; os.environ[{match['variable']!r}] = {match['value'].strip()!r}"
    elif match["pylab"]:
        code = PYLAB_IMPORTS
    elif match["timed_target"] is not None:
        code = match["timed_target"]
    else:
        code = "pass"
    return match["indent"] + code


def list_aimport_modules(argument: str) -> list[str]:
    """List the modules that `%aimport argument` imports. One with a leading `-` is not imported."""
    modules = []
    for item in argument.partition("#")[0].split(","):
        parts = item.strip().split(".")
        if all(map(str.isidentifier, parts)) and not any(map(keyword.iskeyword, parts)):
            modules.append(item.strip())
    return modules
