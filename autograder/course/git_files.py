"""The course's .gitignore and .gitattributes."""

from pathlib import Path

from autograder.common.storage import write_atomically
from autograder.course.directory import OVERRIDES_FILE, STATE_DIRECTORY

IGNORE_RULES = f"""\
# The secret, students' work and all that is made from it stay out of git.
/{STATE_DIRECTORY}/
/originals/
/submitted/
/autograded/
/feedback/
/results/
/exchange/
/source/
/release/
/replaced/
gradebook.db*
/*.csv
/*.zip
__pycache__/
.ipynb_checkpoints/
"""
MERGE_RULES = f"# Lines that two people added are both kept.\n{OVERRIDES_FILE} merge=union\n"


def write_git_files(root: Path) -> None:
    """Add the kit's rules to each file, unless their first rule shows that it has had them."""
    for name, rules in {".gitignore": IGNORE_RULES, ".gitattributes": MERGE_RULES}.items():
        path = root / name
        existing = path.read_bytes() if path.exists() else b""
        first_rule = rules.splitlines()[1].encode()
        if first_rule not in existing.splitlines():
            separator = b"\n" if existing else b""
            write_atomically(path, existing + separator + rules.encode())
