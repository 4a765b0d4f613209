"""What the keys of an API's reply say: which list is the answer, and whether it is one page."""

from collections.abc import Mapping, Sequence

from subtab_cli.table.sources.json.places import JsonPath
from subtab_cli.table.sources.json.schema import Structure
from subtab_cli.words import name_words

#: The usual names of the list that answers a request.
_ANSWERS = {"data", "results", "result", "records", "items", "value", "rows", "hits", "features"}
#: Words for lists that describe the answer or go with it.
_ASIDES = set(
    """
    meta metadata links included includes errors warnings facets aggregations schema fields columns
    headers pagination paging filters sort
    """.split()  # noqa: SIM905
)
#: Words that show a reply to be one of several.
_PAGING = set(
    """
    page pages paging pagination next previous prev cursor offset more scroll skip continuation
    marker incomplete truncated
    """.split()  # noqa: SIM905
)
_PAGING_PAIRS = ({"total", "count"}, {"total", "results"}, {"max", "results"})
#: Other words for what a reply says of itself, which may change from page to page.
_REMARKS = _ASIDES | set(
    """
    total count max limit size start at results result error took timed out shards url self href
    etag response request odata context info score
    """.split()  # noqa: SIM905
)
#: Words that a record may use too. In an envelope, they have the same value on every page.
_LABELS = {"status", "success", "ok", "code", "message", "object", "kind", "type", "api", "version"}
#: Beside a list that is this many times as long, a list of at most so many items is an aside.
_LONGER, _SHORT = 3, 10


def _words(key: str) -> set[str]:
    return set(name_words(key))


def names_answer(place: JsonPath) -> bool:
    return place.keys[-1].lower() in _ANSWERS


def answer(sizes: Mapping[JsonPath, int]) -> JsonPath | None:
    """The list that holds a reply's rows, given each list's length. None if that is not clear."""
    lists = without_asides(list(sizes))
    if len(lists) == 1:
        return lists[0]
    if len(under_data := [each for each in lists if "data" in each.keys]) == 1:
        return under_data[0]
    longest, second, *_ = sorted(lists, key=lambda each: (sizes[each], names_answer(each)))[::-1]
    named = [each for each in lists if names_answer(each)]
    if named == [longest]:
        return longest
    short = sizes[second] <= min(_SHORT, sizes[longest] / _LONGER)
    return longest if short and (not named or longest in named) else None


def without_asides(lists: Sequence[JsonPath]) -> list[JsonPath]:
    """The lists that are not named as links, errors and the like, if there are any such."""
    own = [each for each in lists if not any(_words(key) & _ASIDES for key in each.keys)]
    return own or list(lists)


def beside(structure: Structure, place: JsonPath) -> list[JsonPath]:
    """The other values of each object on the way to a place."""
    found = []
    for depth, key in enumerate(place.keys):
        others = (other for other in structure if other != key)
        found += [JsonPath((*place.keys[:depth], other), structure[other]) for other in others]
        structure = structure[key]
    return found


def is_paging(place: JsonPath) -> bool:
    """Whether a key, or one just under it, is about pages, as `nextPageToken` is."""
    inner = place.structure if isinstance(place.structure, dict) and is_remark(place) else ()
    keys = map(_words, (place.keys[-1], *inner))
    return any(own & _PAGING or any(pair <= own for pair in _PAGING_PAIRS) for own in keys)


def is_remark(place: JsonPath, *, labels: bool = False) -> bool:
    """Whether a key says something of the reply. `labels` also counts those that records have."""
    words = _words(place.keys[-1])
    known = _REMARKS | _LABELS if labels else _REMARKS
    return bool(words & _PAGING) or words <= known or words == {"request", "id"}


def is_envelope(structure: Structure, place: JsonPath) -> bool:
    """Whether all that lies beside a list may be remarks on a reply."""
    return all(is_remark(other, labels=True) for other in beside(structure, place))
