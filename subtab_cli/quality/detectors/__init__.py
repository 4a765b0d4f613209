"""The detectors. Every module in this package is one, and needs no registration.

A module has `detect(survey)`, which yields findings, and `TURN`. Lower turns run first and claim
the values that they explain, so that one wrong cell makes one finding.
"""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module

from subtab_cli.errors import one_of
from subtab_cli.options.profile import detector_names
from subtab_cli.quality.results import Finding
from subtab_cli.quality.survey import Survey

Detector = Callable[[Survey], Iterable[Finding]]


def detectors(only: Sequence[str] = ()) -> list[Detector]:
    """All detectors, or only those named, in the order in which they run."""
    names = detector_names()
    for name in only:
        one_of(name, names, "detector")
    modules = [import_module(f"{__name__}.{name}") for name in names if name in only or not only]
    return [module.detect for module in sorted(modules, key=lambda module: module.TURN)]
