"""Install packages with uv, which is faster than pip, while following pip's configuration."""

import ast
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

# In increasing order of precedence.
PIP_SECTIONS = ("global", "install", ":env:")
# uv has an option with the same name and meaning. pip splits their values on whitespace.
LIST_SETTINGS = {"extra-index-url", "find-links", "trusted-host"}
SCALAR_SETTINGS = {"index-url", "cert"}
# These affect neither the source nor the choice of packages.
IGNORED_SETTINGS = {
    *("break-system-packages", "cache-dir", "default-timeout", "disable-pip-version-check"),
    *("progress-bar", "require-virtualenv", "retries", "root-user-action", "timeout"),
}


def parse_pip_settings(config_listing: str) -> dict[str, str]:
    """Return the settings of `pip install`, given the output of `pip config list`."""
    entries = [line.partition("=") for line in config_listing.splitlines()]
    return {
        key.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in PIP_SECTIONS
        for key, _, value in entries
        if key.startswith(f"{section}.")
    }


def build_uv_options(pip_settings: Mapping[str, str]) -> list[str] | None:
    """Return uv's equivalent of `pip_settings`, or None if one of them has no translation."""
    # Like pip, choose the best version among all indexes.
    options = ["--index-strategy=unsafe-best-match"]
    for name, value in pip_settings.items():
        if name in LIST_SETTINGS:
            options += [f"--{name}={item}" for item in value.split()]
        elif name in SCALAR_SETTINGS:
            options.append(f"--{name}={value}")
        elif name not in IGNORED_SETTINGS:
            return None
    return options


def install_packages(python: Path, arguments: Sequence[str]) -> None:
    """Install into the environment of `python`, with the running interpreter's uv or pip."""
    pip = [sys.executable, "-m", "pip"]
    config_listing = subprocess.check_output([*pip, "config", "list"], text=True)
    uv_options = build_uv_options(parse_pip_settings(config_listing))
    if uv_options is not None:
        # Sandboxed code cannot write bytecode, so it would recompile each module that it imports.
        uv = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        if subprocess.call([*uv, f"--python={python}", *uv_options, *arguments]) == 0:
            return
        print("uv failed. Retrying with pip.", file=sys.stderr)
    subprocess.check_call([*pip, f"--python={python}", "install", *arguments])


if __name__ == "__main__":
    try:
        install_packages(Path(sys.executable), sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
