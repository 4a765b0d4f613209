"""The options of `profile`."""

from pathlib import Path
from typing import Annotated

from subtab_cli.options.amounts import SHARE
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts

#: By default a cell is suspect if it is more probably wrong than right.
MIN_CONFIDENCE = 0.5


def detector_names() -> list[str]:
    """The modules in `quality/detectors`. They are not imported, so that completion is quick."""
    import pkgutil

    folder = Path(__file__).parents[1] / "quality" / "detectors"
    return [module.name for module in pkgutil.iter_modules([str(folder)])]


class ProfileOptions(Reading, total=False):
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="Run the detectors within each group. A date may take :year, :month and so on.",
        ),
    ]
    detectors: Annotated[
        Texts,
        Option(
            metavar="NAMES", repeats=True, words=detector_names, help="Run only these detectors."
        ),
    ]
    type_file: Annotated[
        str | Path | None, Option(metavar="FILE", help="A TOML file with types of your own.")
    ]
    min_confidence: Annotated[
        float,
        Option(
            metavar=SHARE,
            default=MIN_CONFIDENCE,
            minimum=0,
            maximum=1,
            help="The probability from which a cell is suspect. A lower one finds more errors, "
            "with more false alarms.",
        ),
    ]
