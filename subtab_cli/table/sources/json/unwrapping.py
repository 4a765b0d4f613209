"""Finding the table in JSON whose top-level values are not the rows, such as an API's reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.errors import InputError, UsageError, did_you_mean
from subtab_cli.notes import note
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.json import envelopes
from subtab_cli.table.sources.json.arrays import as_records, name_lists
from subtab_cli.table.sources.json.digits import quote_long_numbers, restore_long_numbers
from subtab_cli.table.sources.json.orient import from_lists, from_objects
from subtab_cli.table.sources.json.places import JsonPath, places
from subtab_cli.table.sources.json.schema import Structure
from subtab_cli.words import listing, plural

#: The value of the option `table` that takes the top-level values for the rows, as in jq.
TOP = "."
#: With more lists than this, the keys are data, and there is no table to look for.
_MOST_LISTS = 200

#: A description of the rows, and a query for them.
_Found = tuple[str, str]


@dataclass(frozen=True)
class Documents:
    """The top-level values of some files. The query `sql` gives each as `json`, with its `file`."""

    engine: Engine
    name: str
    sql: str
    count: int
    structure: Structure
    #: Whether each file is one value, and not a list or lines of them.
    single: bool
    #: Whether a first row of texts holds the names.
    header: bool

    def unwrap(self, wanted: str | None) -> str | None:
        """A query like `sql` for the rows in the documents, or None if they are the rows."""
        if wanted == TOP:
            return None
        if (found := self._named(wanted) if wanted else self._guessed()) is None:
            return None
        what, records = found
        note(f"read {what}")
        restored = f"{restore_long_numbers('json::VARCHAR')}::JSON"
        return f"SELECT {restored} AS json, file FROM ({records})"

    @property
    def _exact(self) -> str:
        """As `sql`, but long numbers keep their digits when parts are taken out."""
        return f"SELECT {quote_long_numbers('json::VARCHAR')} AS json, file FROM ({self.sql})"

    def _named(self, wanted: str) -> _Found:
        """The list or object with this path, or with the only path that ends so."""
        known, path = list(places(self.structure)), wanted.removeprefix(".").replace("[]", "")
        ending = [p for p in known if f".{p.name}".lower().endswith(f".{path}".lower())]
        found = [place for place in known if place.name == path] or ending
        if len(found) != 1:
            lists = [place.name for place in found or known if place.item]
            held = f"; it holds {listing(lists, most=8)}" if lists else ""
            hint = (not found and did_you_mean(path, lists)) or held
            problem = "several lists" if found else "no list"
            raise UsageError(f'{problem} "{wanted}" in {self.name}{hint}')
        (place,) = found
        if place.item:
            return self._rows(place)
        laid_out = self._laid_out(place) if self._alone else None
        return laid_out or (f'the object "{place.name}" in {self.name}', place.values(self._exact))

    def _guessed(self) -> _Found | None:
        top = JsonPath((), self.structure)
        if isinstance(top.item, dict):
            return f"the records of {plural(self.count, 'list')} in {self.name}", top.items(
                self._exact
            )
        if top.item:
            return self._arrays(None)
        if self.structure == "JSON" and self.count == 2:
            return self._after_a_header()
        if self._alone and (laid_out := self._laid_out(top)):
            return laid_out
        near = [place for place in places(self.structure) if not place.within]
        lists = [place for place in near if place.holds_rows]
        if lists[_MOST_LISTS:]:
            return None
        if not self.single:
            return self._pages(lists)
        empty = [p for p in near if p.item == "NULL" and envelopes.names_answer(p)]
        if empty and envelopes.is_envelope(self.structure, empty[0]):
            raise InputError(f'{self.name} is empty: it holds no records under "{empty[0].name}"')
        if lists:
            return self._reply(lists)
        return self._largest_object(near) if self._alone else None

    @property
    def _alone(self) -> bool:
        return self.single and self.count == 1

    def _reply(self, lists: Sequence[JsonPath]) -> _Found | None:
        """The list that answers a request. Several files with no such list are a record each."""
        grids = [place for place in lists if self._is_grid(place)]
        described = {names for grid in grids for names, _ in name_lists(self.structure, grid)}
        sizes = self._sizes([place for place in lists if place not in described] or lists)
        chosen = grids[0] if len(grids) == 1 else envelopes.answer(sizes)
        others = [f"{p.name} ({plural(n, 'row')})" for p, n in sizes.items() if p != chosen]
        if chosen is None:
            if not self._alone:
                return None
            raise InputError(
                f"{self.name} holds the lists {listing(others, most=8)}; pick one with "
                f"{option('table')}, or read it as one row with {option('table', TOP)}"
            )
        what, records = self._rows(self._only_grid(chosen) or chosen)
        left = f"; {option('table')} picks another list: {listing(others, most=3)}"
        return what + left * bool(others), records

    def _is_grid(self, place: JsonPath) -> bool:
        """Whether a list's items are arrays, with a list of their names nearby."""
        return isinstance(place.item, list) and any(name_lists(self.structure, place))

    def _only_grid(self, outer: JsonPath) -> JsonPath | None:
        """The grid in a list's only item, which is how databases wrap the result of one query."""
        grids = [p for p in places(outer.item, (), outer) if self._is_grid(p)]
        if len(grids) != 1:
            return None
        ((count,),) = self.engine.run(f"SELECT count(*) FROM ({grids[0].holders(self.sql)})")
        return grids[0] if count == self.count else None

    def _pages(self, lists: Sequence[JsonPath]) -> _Found | None:
        """The rows of all pages, if the documents are envelopes and not records with a list."""
        own = [p for p in lists if self._is_grid(p)] or envelopes.without_asides(lists)
        if len(own) > 1:
            own = list(filter(envelopes.names_answer, own))
        if len(own) != 1:
            return None
        (place,) = own
        others = envelopes.beside(self.structure, place)
        plain = envelopes.is_envelope(self.structure, place)
        # A record with a list of "items" may be an order, so that name proves nothing.
        answers = envelopes.names_answer(place) and place.keys[-1].lower() != "items"
        if not ((plain and answers) or any(map(envelopes.is_paging, others))):
            return None
        unknown = [other for other in others if not envelopes.is_remark(other)]
        figures = [f"count_if(json_type({place.sql}) = 'ARRAY')"]
        figures += [f"min({each.sql}::VARCHAR) < max({each.sql}::VARCHAR)" for each in unknown]
        ((pages, *varying),) = self.engine.run(f"SELECT {', '.join(figures)} FROM ({self.sql})")
        if any(varying) or (self.count == 1 and not plain):
            if envelopes.names_answer(place):
                note(f"{self.name} may be pages; {option('table', place.name)} reads their rows")
            return None
        what, records = self._rows(place)
        lacking = f", but {self.count - pages:,} with no such list" * (pages < self.count)
        return f"{what}, from {plural(self.count, 'page')}{lacking}", records

    def _after_a_header(self) -> _Found | None:
        """`[{"page": 1}, [...]]`, where an object describes the list of records after it."""
        types = self.engine.run(f"SELECT json_type(json), json_type(json, '/0') FROM ({self.sql})")
        if types != [("OBJECT", None), ("ARRAY", "OBJECT")]:
            return None
        lists = f"FROM ({self._exact}) WHERE json_type(json) = 'ARRAY'"
        return f"the list after the first object in {self.name}", JsonPath((), "JSON").items(lists)

    def _largest_object(self, near: Sequence[JsonPath]) -> _Found | None:
        """A table by column or by key, in an inner object that is most of the document."""
        objects = [place for place in near if isinstance(place.structure, dict)][:_MOST_LISTS]
        tests = "".join(f", 2 * strlen({place.sql}) > strlen(json)" for place in objects)
        ((_, *large),) = self.engine.run(f"SELECT 0{tests} FROM ({self.sql})")
        found = (self._laid_out(place) for place, most in zip(objects, large, strict=True) if most)
        return next(filter(None, found), None)

    def _laid_out(self, place: JsonPath) -> _Found | None:
        if not isinstance(place.structure, dict) or not place.structure or place.within:
            return None
        if any(self._is_grid(inner) for inner in places(place.structure, place.keys)):
            return None
        whole, inner = place.values(self._exact), place.structure
        found = from_objects(whole, inner) or from_lists(self.engine, whole, inner)
        under = f' under "{place.name}"' if place.keys else ""
        return found and (f"{found[0]}{under} in {self.name}", found[1])

    def _rows(self, place: JsonPath) -> _Found:
        if isinstance(place.item, list):
            return self._arrays(place)
        return f'the records under "{place.name}" in {self.name}', place.items(self._exact)

    def _arrays(self, place: JsonPath | None) -> _Found:
        origin, records = as_records(
            self.engine, self._exact, self.structure, place, self.name, self.header
        )
        under = f' under "{place.name}"' if place else ""
        return f"the arrays{under} in {self.name} as rows{origin}", records

    def _sizes(self, lists: Sequence[JsonPath]) -> dict[JsonPath, int]:
        if len(lists) == 1:  # nothing is compared with its length, so the scan is spared
            return {lists[0]: 0}
        lengths = ", ".join(f"coalesce(sum(json_array_length({p.sql})), 0)" for p in lists)
        (sizes,) = self.engine.run(f"SELECT {lengths} FROM ({self.sql})")
        return dict(zip(lists, map(int, sizes), strict=True))
