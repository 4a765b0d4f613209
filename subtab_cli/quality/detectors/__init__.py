"""The detectors. Each module here is one, and is found by its presence.

A module has `detect(survey)`, which yields findings, and `TURN`. Lower turns run first and claim
the values that they explain, so that one wrong cell makes one finding.
"""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module

from subtab_cli.errors import one_of
from subtab_cli.quality.results import Finding
from subtab_cli.quality.survey import Survey

Detector = Callable[[Survey], Iterable[Finding]]


def detectors(only: Sequence[str] = ()) -> list[Detector]:
    """All detectors in their turn, or only those named."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in only:
        one_of(name, names, "detector")
    modules = [import_module(f"{__name__}.{name}") for name in names if name in only or not only]
    return [module.detect for module in sorted(modules, key=lambda module: module.TURN)]
