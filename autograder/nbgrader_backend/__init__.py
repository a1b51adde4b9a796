"""nbgrader as the gradebook. This is the only package that imports it."""

import sys

# jsonschema would spend seconds on this grammar, for a format that no notebook's schema uses.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
