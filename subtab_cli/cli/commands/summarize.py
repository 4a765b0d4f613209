"""Map a table into a few groups of similar rows, and tour them."""

from pathlib import Path
from typing import Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.prompt import wants_prompt
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import refuse_as_output
from subtab_cli.notes import note
from subtab_cli.options.declare import Option, only
from subtab_cli.options.summarize import OpenTourOptions, SummarizeOptions, TrainOptions


@command_with_formats("where")
def summarize(
    options: SummarizeOptions,
    training: TrainOptions,
    source: Source,
    output: Output,
    undo: Annotated[bool, Option(help="Take the state's last step back.")] = False,
    next_: Annotated[
        bool, Option(help="Add a step to the state with no prompt, even in a terminal.")
    ] = False,
    train: Annotated[
        bool, Option(help="Train a policy for --method rl; save it to --policy or -o.")
    ] = False,
) -> None:
    """\b
    Example: subtab summarize flights.parquet --target dep_delay

    Map a table into a few segments that do not overlap, with what sets each apart. Each later step
    starts from one segment of the step before. Only a sample is held in memory; sizes are counted
    over all rows.

    For each column's statistics, as DuckDB's SUMMARIZE gives them, use `subtab profile`.
    """
    from subtab_cli.api import summarize as api
    from subtab_cli.render.summarize import TourView

    state = options.get("state")
    steered = undo or next_ or bool(options.keys() & {"segment", "operator", "attribute"})
    if train:
        if steered or state or ("policy" in options and output.file):
            raise UsageError("--train takes one of --policy and -o, and no --state or action")
        _train(source, training, output.file)
        return
    if "episodes" in training:
        raise UsageError("--episodes goes with --train")
    if (undo or next_) and state is None:
        raise UsageError("--undo and --next need --state FILE")
    refuse_as_output(state, output.file)
    open_ended = not steered and "steps" not in options and options.get("method") != "swap"
    if wants_prompt(output) and open_ended:
        from subtab_cli.cli.touring import TourPrompt

        with api.open_tour(source.data, **only(OpenTourOptions, options)) as session:
            TourPrompt(session).run()
    else:
        output.emit(TourView(api.summarize(source.data, undo=int(undo), **options)))


def _train(source: Source, options: TrainOptions, file: Path | None) -> None:
    """With `--train`, `--policy` names the file to write, not a policy to follow."""
    from subtab_cli.api.summarize import train_policy

    if not isinstance(path := options.pop("policy", file), Path):
        raise UsageError("--train needs a file for the policy: --policy FILE")
    curve = train_policy(source.data, path, **options).curve
    progress = f"from {curve[0]:.2f} to {curve[-1]:.2f}"
    note(f"saved {path}; in training, a step's utility went {progress}")
