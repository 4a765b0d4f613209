"""The state of an exploration: the trail, the open views, and the work under way."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from rich.text import Text

from subtab_cli.api.explorer.source import ExploredSource
from subtab_cli.api.explorer.subset import RowSubset
from subtab_cli.errors import SubtabError, explained
from subtab_cli.redaction import redact
from subtab_cli.render.text import plain
from subtab_cli.tui.layout import ColumnLayout
from subtab_cli.tui.place import Place
from subtab_cli.tui.view import ScreenView
from subtab_cli.tui.worker import Job, Worker

T = TypeVar("T")

#: Keys that are typed within so many seconds of a request wait for its result, which they are most
#: likely meant for. After that, the user has seen the progress bar, and keys act at once.
_TYPE_AHEAD = 0.5
#: Quicker work shows no progress, which would only flicker.
_PATIENCE = 0.2
#: A preview leaves so many lines of the screen to the frame, the headers and its remarks.
_OTHER_LINES = 12
#: Fewer rows would show little, and more would take too long to choose.
_FEWEST_ROWS, _MOST_ROWS = 5, 20


def preview_rows(screen_height: int) -> int:
    return max(_FEWEST_ROWS, min(_MOST_ROWS, screen_height - _OTHER_LINES))


@dataclass
class Prompt:
    """A line to type. It stays open, with its text, until `submit` closes it."""

    label: str
    submit: Callable[[str], object]
    hint: str = ""
    text: str = ""
    #: The words that Tab completes.
    words: Sequence[str] = ()
    #: What Enter submits if nothing was typed.
    default: str = ""
    #: What Enter does in place of `submit`, until the text changes.
    offer: Callable[[], object] | None = None


class Session:
    def __init__(self, source: ExploredSource, places: list[Place], worker: Worker) -> None:
        self.source, self.places, self.worker = source, places, worker
        self.layout = ColumnLayout(places[-1].overview)
        #: The views that lie over the table, the topmost last.
        self.views: list[ScreenView] = []
        self.prompt: Prompt | None = None
        #: The last text of each prompt, by its label, unless it was carried out.
        self.drafts: dict[str, str] = {}
        self.message: Text | None = None
        self.k = places[-1].overview.k
        #: Set to leave. A text that is not empty is printed afterwards.
        self.farewell: str | None = None
        self._request: Job | None = None
        self._preparing_failed = False

    @property
    def place(self) -> Place:
        return self.places[-1]

    @property
    def busy(self) -> Job | None:
        """The oldest job that the user may be waiting for."""
        return next((job for job in self.worker.jobs if not job.idle), None)

    @property
    def slow_job(self) -> Job | None:
        """That job, once it has taken long enough to show its progress."""
        job = self.busy
        return job if job and job.seconds > _PATIENCE else None

    @property
    def can_cancel(self) -> bool:
        return self.slow_job is not None or self._request in self.worker.jobs

    @property
    def holds_keys(self) -> bool:
        job = self._request
        return job is not None and job in self.worker.jobs and job.seconds < _TYPE_AHEAD

    def say(self, news: str, style: str = "") -> None:
        self.message = plain(redact(news), style)

    def complain(self, error: Exception | None) -> None:
        if error is None:
            return
        message, code = explained(error)
        if code == SubtabError.exit_code and os.environ.get("SUBTAB_DEBUG"):
            raise error
        self.say(f"! {message}", "bold red")

    def ask(self, prompt: Prompt) -> None:
        self.withdraw()  # its result would close the prompt
        prompt.text = self.drafts.pop(prompt.label, prompt.text)
        self.prompt = prompt

    def leave(self, farewell: str = "") -> None:
        self.farewell = farewell

    def request(
        self,
        label: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[], object] = lambda: None,
    ) -> None:
        """Work that changes what is shown. It replaces any earlier request that is not done."""
        self.withdraw()
        self._request = self.run(label, work, done, failed)

    def withdraw(self) -> None:
        if self._request is not None:
            self.worker.cancel(self._request)

    def run(
        self,
        label: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[], object] = lambda: None,
    ) -> Job:
        """Work that only Escape cancels. Its notes and its error go to the status line."""

        def finish(result: T) -> None:
            if job.notes:
                self.say("; ".join(job.notes))
            done(result)

        def fail(error: Exception | None) -> None:
            self.complain(error)
            failed()

        self.worker.submit(job := Job(label, work, finish, fail))
        return job

    def escape(self) -> None:
        """Cancel the work under way, or else close the prompt or the topmost view."""
        if self.can_cancel:
            for job in list(self.worker.jobs):
                self.worker.cancel(job)
            self.say("Cancelled.")
        elif self.prompt:
            self.drafts[self.prompt.label], self.prompt = self.prompt.text, None
        elif self.views:
            self.views.pop()

    def place_of(self, subset: RowSubset) -> Place:
        """For the worker: a new place, with its preview."""
        hidden = self.layout.hidden
        return Place(subset, subset.overview(self.k, hidden), (hidden, self.source.is_revised))

    def run_idly(
        self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[], object]
    ) -> None:
        """Work that nobody asked for. It gives way to any other, and says nothing if it fails."""
        self.worker.submit(Job("", work, done, lambda error: error and failed(), idle=True))

    @property
    def should_prepare(self) -> bool:
        return self.source.can_prepare and not self._preparing_failed

    def prepare(self) -> None:
        def give_up() -> None:
            self._preparing_failed = True

        self.run_idly(self.source.prepare, lambda _: None, give_up)

    def keep_preview_fresh(self) -> None:
        """Make the preview again once the columns have changed, or the source was revised."""
        place, hidden, is_revised = self.place, self.layout.hidden, self.source.is_revised
        if place.order and place.order.column in hidden:
            place.show_all(None, 0)
        if (asked := place.asked) != (hidden, is_revised):
            place.asked = (hidden, is_revised)
            self.run(
                "Making the preview",
                lambda: place.subset.overview(place.overview.k, hidden),
                lambda overview: place.renew(overview, same_rows=asked[1] == is_revised),
            )

    def confirm_preview(self) -> None:
        """A new preview trusts its sample. Checking it seldom changes more than a range."""
        place, hidden = self.place, self.layout.hidden

        def give_up() -> None:
            place.overview = replace(place.overview, is_confirmed=True)

        self.run_idly(
            lambda: place.subset.overview(place.overview.k, hidden, confirm=True),
            lambda overview: place.renew(overview, same_rows=True),
            give_up,
        )
