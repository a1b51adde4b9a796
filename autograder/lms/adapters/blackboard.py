"""Blackboard's bulk download: `ASSIGNMENT_USERNAME_attempt_TIME_FILE`, and a receipt for each."""

import os
import re
from collections.abc import Sequence

from autograder.lms.persons import Submitter
from autograder.lms.protocol import FileLabel, LmsAdapter

FILE_NAME = re.compile(
    r"(?P<stem>.+?_.+?)_attempt_(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"-(?P<time>[0-9]{2}-[0-9]{2}-[0-9]{2})(?:_(?P<file>.+)|\.txt)",
    re.DOTALL,
)


class BlackboardAdapter(LmsAdapter):
    name = "blackboard"
    title = "Blackboard"
    has_name_marker = True

    def parse_file_names(self, names: Sequence[str]) -> dict[str, FileLabel]:
        matches = [match for match in map(FILE_NAME.fullmatch, names) if match]
        stems = sorted({match["stem"] for match in matches})
        # The assignment's title and a username can both contain underscores.
        title_length = os.path.commonprefix(stems).rfind("_") + 1  # noqa: RUF071
        labels = {}
        for match in matches:
            username = match["stem"][title_length:]
            has_unknown_split = len(stems) == 1 and match["stem"].count("_") > 1
            labels[match.string] = FileLabel(
                Submitter(username, self.name),
                match["file"] or "receipt.txt",
                timestamp=f"{match['date']} {match['time'].replace('-', ':')}",
                is_ambiguous=not title_length or (has_unknown_split and not username.isdigit()),
                is_receipt=not match["file"],
            )
        return labels


ADAPTER = BlackboardAdapter()
