"""The options of `embed`."""

from subtab_cli.options.reading import Reading
from subtab_cli.options.shared import BinsOptions

#: How many nearest values are listed by default.
NEAREST_COUNT = 10


class EmbedOptions(Reading, BinsOptions, total=False):
    """The table to train on, and its bins."""
