"""The last step of Gradescope's setup.sh: fail the build if the image cannot grade safely."""

import os
import sys
from importlib import import_module

from autograder.common.errors import KitError
from autograder.grading.gradescope import require_world_readable_python


def require_sandbox_libraries() -> None:
    """Import them only. The machine that builds the image may have another kernel."""
    for module_name in ("nono_py", "pyseccomp"):
        try:
            import_module(module_name)
        except (ImportError, OSError, RuntimeError) as error:
            raise KitError(f"The sandbox needs {module_name}, which failed: {error}") from error


def require_cpu_torch() -> None:
    import torch

    if (torch.version.cuda or torch.version.hip) and os.environ.get("ALLOW_GPU_TORCH") != "1":
        raise KitError(
            f"torch {torch.__version__} is a GPU build, whose import leaves too little of "
            "Gradescope's default 768 MB to grade. In setup.sh, set TORCH_INDEX to an index with "
            "the CPU build, or raise the assignment's memory and set ALLOW_GPU_TORCH to 1."
        )


if __name__ == "__main__":
    try:
        require_world_readable_python()
        require_sandbox_libraries()
        require_cpu_torch()
    except KitError as error:
        sys.exit(f"This image cannot grade. {error}")
