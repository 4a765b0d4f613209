"""What the explorer says when a condition finds nothing."""

from typing import TYPE_CHECKING

from subtab_cli.words import plural

if TYPE_CHECKING:
    from subtab_cli.relaxation.results import Relaxation


def relaxation_offer(nearest: "Relaxation") -> str:
    cause = f"No rows: {nearest.blame}." if nearest.blame else "No rows."
    if not nearest.count:
        return f"{cause} Widening the condition finds none either."
    return f"{cause} Enter opens the nearest {plural(nearest.count, 'row')}: {nearest.where}"
