"""The output interface of a play, and its implementation for a terminal."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from autograder.common.errors import KitError
from autograder.common.text import escape_unprintable
from autograder.play.hyperparameters import Hyperparameters
from autograder.results.text import wrap_text

# Takes the number of completed items.
ProgressCallback = Callable[[int], None]
PROGRESS_UPDATE_COUNT = 50


class Stage(ABC):
    """Shows the text, tables, pictures and progress of a play. `knobs` has its hyperparameters.

    `training_scale` multiplies every step count, so that tests can run real plays quickly.
    """

    def __init__(self, console: Console, training_scale: float = 1.0) -> None:
        self.console = console
        # By default, rich looks up sys.stdout on each write. Pin it before a play redirects it.
        console.file = console.file
        self.training_scale = training_scale
        self.knobs = Hyperparameters()
        self.dev_loss: float | None = None
        self._open_progress_bars = ExitStack()

    @abstractmethod
    def picture(self, name: str, figure: Figure) -> None:
        """Show `figure`. In a terminal, that saves it as `name`.png."""

    @abstractmethod
    def format_play_command(self, unit_name: str, setting: str) -> str:
        """Return what the learner types to play a unit with a `setting` such as "rate=0.1"."""

    @abstractmethod
    def _open_progress_bar(
        self, label: str, total: int
    ) -> AbstractContextManager[ProgressCallback]: ...

    def heading(self, title: str) -> None:
        """Print an empty line, and then `title` in bold."""
        self.console.print(Text(f"\n{escape_unprintable(title)}", style="bold"))

    def say(self, text: str) -> None:
        """Print `text` as a wrapped paragraph."""
        self.verbatim(wrap_text(text))

    def verbatim(self, text: str) -> None:
        """Print `text` without wrapping it."""
        self.console.print(Text(escape_unprintable(text)), soft_wrap=True)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Print a table. A float is shown with three decimals."""
        columns = [Column(Text(escape_unprintable(header)), overflow="fold") for header in headers]
        table = Table(*columns, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*map(format_table_cell, row))
        self.console.print(table, soft_wrap=False)

    def scaled(self, count: int) -> int:
        """Return `count` multiplied by `training_scale`, but at least 2."""
        return max(2, round(count * self.training_scale))

    def score(self, dev_loss: float) -> None:
        """Set the validation loss with which this run is added to the learner's run history."""
        self.dev_loss = float(dev_loss)

    def allowed(self, seconds: float) -> float:
        """Return the timeout `seconds`, or infinity if the learner set a hyperparameter.

        A truncated run would not show the effect of that setting.
        """
        if self.knobs.turned:
            return math.inf
        return seconds

    def paced[T](self, label: str, items: Sequence[T], seconds: float) -> Iterator[T]:
        """Yield `items` with a progress bar, and stop after `allowed(seconds)` of CPU time."""
        deadline = time.process_time() + self.allowed(seconds)
        update_interval = max(1, len(items) // PROGRESS_UPDATE_COUNT)
        completed = 0
        with self._open_progress_bars.enter_context(ExitStack()) as stack:
            update_progress = stack.enter_context(self._open_progress_bar(label, len(items)))
            for item in items:
                yield item
                completed += 1
                if completed % update_interval == 0 or completed == len(items):
                    update_progress(completed)
                if time.process_time() > deadline:
                    break
        if completed < len(items):
            fraction = completed / len(items)
            self.say(f"{label}: stopped at {fraction:.0%} because of the time limit.")

    def close(self) -> None:
        """Close any progress bar that an exception left open, which restores the cursor."""
        self._open_progress_bars.close()


class TerminalStage(Stage):
    """Prints to a terminal, and saves pictures in `output_directory`."""

    def __init__(
        self, console: Console, output_directory: Path, training_scale: float = 1.0
    ) -> None:
        super().__init__(console, training_scale)
        self.output_directory = output_directory

    def picture(self, name: str, figure: Figure) -> None:
        path = self.output_directory / f"{name}.png"
        try:
            self.output_directory.mkdir(parents=True, exist_ok=True)
            figure.savefig(path)
        except OSError as error:
            raise KitError(
                f"{path} cannot be written: {error.strerror}. Choose another directory with --out."
            ) from None
        self.verbatim(f"Picture: {path}")

    def format_play_command(self, unit_name: str, setting: str) -> str:
        return f"makemore play {unit_name} --set {setting}"

    @contextmanager
    def _open_progress_bar(self, label: str, total: int) -> Iterator[ProgressCallback]:
        with Progress(
            "{task.description}",
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self.console,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as progress:
            task_id = progress.add_task(label, total=total)
            yield lambda completed: progress.update(task_id, completed=completed, refresh=True)


def format_table_cell(value: object) -> Text:
    if isinstance(value, float):
        return Text(f"{value:,.3f}")
    if isinstance(value, int):
        return Text(f"{value:,}")
    return Text(escape_unprintable(str(value)))
