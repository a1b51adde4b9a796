"""Running real plays in this process, with a fraction of their training steps."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from rich.console import Console

from autograder.common import paths
from autograder.play.plan import resolve_play_configuration
from autograder.play.runner import run_play
from autograder.play.sources import DirectoryFunctionSource
from autograder.play.stage import TerminalStage


@dataclass
class PlayOutput:
    finished: bool
    raw: str
    figures: dict[str, Figure]

    @property
    def text(self) -> str:
        """The output with its whitespace collapsed."""
        return " ".join(self.raw.split())

    def parse_numbers(self, pattern: str) -> list[float]:
        """Find `pattern` in the text, and return the number that each # in it matches."""
        match = re.search(re.escape(pattern).replace(r"\#", r"(\S*[^\s.,])"), self.text)
        assert match, f"{pattern!r} is not in:\n{self.raw}"
        return [float(number.replace(",", "")) for number in match.groups()]


def capture_play(
    unit: str,
    directory: Path = paths.SOLUTIONS,
    data: Path | None = None,
    training_scale: float = 0.02,
    output_directory: Path | None = None,
    **settings: object,
) -> PlayOutput:
    """Run a play. Rendering is slow, so figures are saved only if `output_directory` is given."""
    figures = {}
    stream = io.StringIO()

    class RecordingStage(TerminalStage):
        def picture(self, name: str, figure: Figure) -> None:
            figures[name] = figure
            if output_directory:
                super().picture(name, figure)

    console = Console(file=stream, width=100)
    stage = RecordingStage(console, output_directory or Path(), training_scale)
    source = DirectoryFunctionSource(directory)
    finished = run_play(
        resolve_play_configuration(unit, source.units, settings.items()), source, data, stage
    )
    return PlayOutput(finished, stream.getvalue(), figures)


def write_words(directory: Path, words: list[str]) -> Path:
    path = directory / "words.txt"
    path.write_text("\n".join(words), encoding="utf-8")
    return path


def write_unit(directory: Path, name: str, extra_code: str = "") -> Path:
    """Write the unit's reference answers, followed by `extra_code`, which overrides them."""
    reference = (paths.SOLUTIONS / f"{name}.py").read_text(encoding="utf-8")
    (directory / f"{name}.py").write_text(f"{reference}\n# %%\n{extra_code}", encoding="utf-8")
    return directory
