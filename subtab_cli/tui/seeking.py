"""Moving through all rows: reading pages, sorting, searching and going to a row."""

from collections.abc import Callable

from subtab_cli.api.explorer.subset import Order
from subtab_cli.errors import UsageError
from subtab_cli.tui.place import Page, Place
from subtab_cli.tui.session import Prompt, Session
from subtab_cli.tui.view import clamped
from subtab_cli.tui.worker import Job


class Seeker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._reading: Job | None = None
        self._searched = ""

    def read_missing_page(self, height: int) -> None:
        """Pages are read one at a time, so that none is read which the cursor has since left."""
        session, place = self._session, self._session.place
        if self._reading in session.worker.jobs or (number := place.missing_page(height)) is None:
            return
        pages, overview, order, size = place.pages, place.overview, place.order, place.page_rows

        def store(page: Page) -> None:
            pages[number] = page
            place.forget_far_pages()

        self._reading = session.run(
            "Reading rows",
            lambda: Page(place.subset.page(overview, order, number * size, size)),
            store,
            place.show_preview,  # otherwise the same page would be asked for again at once
        )

    def toggle_all_rows(self) -> None:
        place = self._session.place
        if place.all_rows:
            place.show_preview()
        else:
            place.show_all(None, 0)

    def sort(self) -> None:
        """Ascending, then descending, then in the source's order."""
        place, name = self._session.place, self._session.layout.current
        following = {Order(name): Order(name, descending=True), Order(name, descending=True): None}
        order = following.get(place.order, Order(name)) if place.order else Order(name)
        self._show("Sorting", order, lambda: 0)

    def ask_row(self) -> None:
        self._session.ask(Prompt("go to row", self._go_to, "A row's number in the source"))

    def ask_search(self) -> None:
        self._session.ask(Prompt("search", self._search, "Text in any cell, in any letter case"))

    def search_again(self) -> None:
        if self._searched:
            self._search(self._searched, skipped=1)
        else:
            self.ask_search()

    def _go_to(self, text: str) -> None:
        if not (digits := text.strip().replace(",", "")).isdecimal() or len(digits) > 18:
            raise UsageError("give a row's number, such as 1500")
        subset = self._session.place.subset
        self._show("Reading rows", None, lambda: subset.position(int(digits)))

    def _search(self, text: str, skipped: int = 0) -> None:
        session, place = self._session, self._session.place
        self._searched, names, order = text, session.layout.shown, place.order
        start = place.cursor + skipped if place.all_rows else 0

        def find() -> int:
            if (found := place.subset.find(text, names, order, start)) is None:
                raise UsageError(f'no cell holds "{text}"')
            return found

        self._show("Searching", order, find, lambda: self._point_at(place, text))

    def _point_at(self, place: Place, text: str) -> None:
        layout, cells = self._session.layout, place.row.cells if place.row else {}
        for name in (layout.current, *layout.shown):
            if name in cells and text.lower() in (cells[name].text or "").lower():
                layout.go_to(name)
                return

    def _show(
        self,
        label: str,
        order: Order | None,
        find: Callable[[], int],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Go to a position that the worker finds. Until its rows are there, nothing changes."""
        session, place = self._session, self._session.place
        overview, size = place.overview, place.page_rows

        def work() -> tuple[int, Page]:
            position = clamped(find(), place.subset.opened.size)
            return position, Page(place.subset.page(overview, order, position // size * size, size))

        def done(found: tuple[int, Page]) -> None:
            session.prompt = None
            place.show_all(order, found[0])
            if place.overview is overview:
                place.pages[found[0] // size] = found[1]
            then()

        session.request(label, work, done)
