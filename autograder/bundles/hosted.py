"""Notebooks for Colab and Kaggle. Each embeds the kit, so it is the only file to upload."""

import base64
import json
import lzma
import zipfile

from autograder.bundles.contents import LEARNER_FILE_PATTERNS, collect_package_files, read_template
from autograder.common.limits import Limits
from autograder.common.storage import build_zip
from autograder.curriculum.notebooks import PACKED_KIT, render_stub_notebook
from autograder.curriculum.units import Unit

# Colab reads the first key, and Jupyter's editors read the second.
COLLAPSED_CELL_METADATA = {"cellView": "form", "jupyter": {"source_hidden": True}}
CHECK_IMPORT = "from autograder.notebook import check\n"
# After a restart, the kit cannot be imported until the first cell has unpacked it again.
# nbgrader scores output on stderr as zero.
GUARDED_CHECK_IMPORT = f"""\
try:
    {CHECK_IMPORT}except ImportError:
    import sys

    def check(task):
        print("Run the first cell, and then all the cells above this one.", file=sys.stderr)
"""


def render_hosted_notebook(unit: Unit, limits: Limits) -> str:
    """Return the stub notebook of `unit`, with a first cell that unpacks an embedded kit."""
    package_files = collect_package_files([unit], LEARNER_FILE_PATTERNS, limits)
    archive = lzma.compress(build_zip(package_files, zipfile.ZIP_STORED), preset=1)
    assignment_statement = f'{PACKED_KIT}"{base64.b64encode(archive).decode()}"'
    bootstrap_code = read_template("unpack.txt").replace("PACKED", assignment_statement)
    notebook = json.loads(render_stub_notebook(unit))
    first_cell = notebook["cells"][0]
    first_cell["source"] = f"{bootstrap_code}\n{first_cell['source']}"
    first_cell["metadata"] = COLLAPSED_CELL_METADATA
    for cell in notebook["cells"]:
        if cell["source"].startswith(CHECK_IMPORT):
            cell["source"] = cell["source"].replace(CHECK_IMPORT, GUARDED_CHECK_IMPORT)
    return json.dumps(notebook, indent=1) + "\n"
