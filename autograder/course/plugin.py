"""The entry point that a course's nbgrader_config.py imports.

Like a command, it sits above every layer: it connects nbgrader's patches to the pipeline.
"""

from typing import Any

from autograder.nbgrader_backend.connection import set_default_database_url
from autograder.nbgrader_backend.patches import install_plug_in_patches
from autograder.pipeline.service import PipelineService


def plug_in(config: Any) -> None:
    """Make nbgrader's commands and its formgrader use the kit's grading and scores."""
    set_default_database_url(config)
    install_plug_in_patches(config, PipelineService)
