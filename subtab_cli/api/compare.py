"""The default method beside the paper's method and its baselines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from subtab_cli.api.binning import bins_for
from subtab_cli.api.subtable import Choosing, with_defaults
from subtab_cli.binning.fit import check_count
from subtab_cli.errors import UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import track
from subtab_cli.options.reading import Data, listed
from subtab_cli.preview.comparison import Comparison, Setting, Trial, run_methods
from subtab_cli.preview.methods import (
    BUDGET,
    NAMES,
    QUICK,
    Setup,
    check_budget,
    method_names,
    usable,
)
from subtab_cli.table.opening import open_table

#: Texts such as `support` or `bins=3,5,7`, or the values for each name.
Sweep = str | Sequence[str] | Mapping[str, Sequence[float]]

_SWEEPS = {
    "bins": (3, 5, 7, 10),
    "support": (0.05, 0.1, 0.2, 0.3),
    "confidence": (0.5, 0.6, 0.7, 0.8),
}


def compare(
    data: Data,
    *,
    methods: str | Sequence[str] = (),
    sweep: Sweep = (),
    budget: float | None = BUDGET,
    **given: Unpack[Choosing],
) -> Comparison:
    """Score and time `methods`, exactly and on the same bins and rules.

    Each slow method gets `budget` seconds, or with None a fixed number of tries, which repeats.
    `sweep` varies `bins`, `support` or `confidence`, one at a time. By default all methods take
    part, or in a sweep the quick ones. The other options are `subtable`'s.
    """
    options, reading = with_defaults(given)
    k, l, bins = options["k"], options["l"], options["bins"]
    check_budget(budget)
    asked = method_names(methods)
    usual = Setting(options["bin_count"], options["min_support"], options["min_confidence"])
    settings = list(_settings(usual, sweep))
    for swept, setting in settings:
        check_count(setting.bins)
        Thresholds(setting.support, setting.confidence)
        if swept == "bins" and bins is not None:
            raise UsageError("--sweep bins cannot vary the bins of a --bins file")
    names = usable(asked or (QUICK if sweep else NAMES), asked=bool(asked))
    with open_table(data, reading) as table:
        targets = tuple(table.positions(options["target"]))

        def trials(swept: str | None, setting: Setting) -> Iterator[Trial]:
            thresholds = Thresholds(setting.support, setting.confidence, targets)
            chosen = bins_for(table, bins, setting.bins, thresholds.share(table.size), scan=True)
            setup = Setup(table, chosen, thresholds, options["alpha"], options["label"])
            for name, evaluation, seconds in run_methods(setup, names, k, l, budget):
                yield Trial(name, setting, swept, evaluation, seconds)

        every = (trial for pair in settings for trial in trials(*pair))
        return Comparison(tuple(track(every, "Comparing", len(settings) * len(names))), budget)


def _settings(usual: Setting, sweep: Sweep) -> Iterator[tuple[str | None, Setting]]:
    if not sweep:
        yield None, usual
    for name, values in _sweeps(sweep).items():
        if name not in _SWEEPS:
            raise UsageError(f'--sweep varies bins, support or confidence, not "{name}"')
        try:
            numbers = [(int if name == "bins" else float)(v) for v in values or _SWEEPS[name]]
        except ValueError:
            example = ",".join(map(str, _SWEEPS[name]))
            raise UsageError(f"--sweep takes numbers, such as {name}={example}") from None
        changes: list[dict[str, Any]] = [{name: number} for number in dict.fromkeys(numbers)]
        yield from ((name, replace(usual, **change)) for change in changes)


def _sweeps(sweep: Sweep) -> Mapping[str, Sequence[float | str]]:
    if isinstance(sweep, Mapping):
        return sweep
    parts = (text.partition("=") for text in listed(sweep))
    return {
        name.strip(): values.replace(",", " ").split()
        for names, _, values in parts
        for name in names.split(",")
    }
