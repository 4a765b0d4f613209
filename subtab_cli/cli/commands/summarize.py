"""Tour a table's segments: groups of similar rows, a screen at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from subtab_cli.cli import options, resuming
from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.prompt import at_terminal
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import refuse_as_output
from subtab_cli.explore.tour.settings import SCHEMES
from subtab_cli.notes import note
from subtab_cli.options.declare import Option


@dataclass(frozen=True)
class Steering:
    state: resuming.State = None
    segment: Annotated[
        int | None, Option("--set", metavar="N", help="Take the next step from this segment.")
    ] = None
    operator: Annotated[
        str | None,
        Option(
            "--operator",
            metavar="OPERATOR",
            words=lambda: ["by-facet", "by-superset", "by-distrib", "by-neighbors"],
            help="Take it by-facet, by-superset, by-distrib or by-neighbors.",
        ),
    ] = None
    attribute: Annotated[
        str | None,
        Option(
            "--attribute", metavar="COLUMN", completes="columns", help="Take it on this column."
        ),
    ] = None
    undo: Annotated[bool, Option("--undo", help="Take the state's last step back.")] = False
    next_: Annotated[
        bool, Option("--next", help="Add a step to the state with no prompt, even in a terminal.")
    ] = False


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the state file, or else to its default."""

    k: Annotated[
        int | None, Option("-k", metavar="N", help="Segments in a step, at most. [default: 10]")
    ] = None
    method: Annotated[
        str | None,
        Option(
            "--method",
            metavar="swap|top1|rl|random",
            words=lambda: ["swap", "top1", "rl", "random"],
            help="Who picks steps. [default: top1]",
        ),
    ] = None
    weights: Annotated[
        str | None,
        Option(
            "--weights",
            metavar="NAME|U,D,N",
            words=list,
            help=f"The weights of uniformity, diversity and novelty: {', '.join(SCHEMES)}, or "
            "three numbers. [default: balanced]",
        ),
    ] = None
    operators: Annotated[
        str | None,
        Option("--operators", metavar="NAMES", help="Use only these, such as facet,superset."),
    ] = None
    utility: Annotated[
        str | None,
        Option(
            "--utility",
            metavar="screen|paper",
            words=lambda: ["screen", "paper"],
            help="Reward a full screen of new, sizeable segments, or only the paper's three "
            "measures. [default: screen]",
        ),
    ] = None
    min_size: Annotated[
        float | None,
        Option(
            "--min-size",
            metavar="SHARE",
            help="The smallest segment: a share of rows, or a row count from 1. [default: 0.0025]",
        ),
    ] = None
    min_uniformity: Annotated[
        float | None,
        Option("--min-uniformity", metavar="X", help="SWAP's threshold. [default: the median]"),
    ] = None
    truth: Annotated[
        str | None,
        Option(
            "--truth",
            metavar="COLUMN",
            completes="columns",
            help="Hide this column and count its groups found.",
        ),
    ] = None
    policy: Annotated[
        Path | None,
        Option("--policy", metavar="FILE", help="The policy that guides, or that --train saves."),
    ] = None
    bins: options.BinsFile = None
    bin_count: resuming.BinCount = None


@command
def summarize(
    steering: Steering,
    choices: Choices,
    source: Source,
    output: Output,
    steps: Annotated[
        int | None,
        Option(
            "--steps",
            metavar="N",
            help="Run the tour to N steps in all, with no prompt. [default: a prompt in a "
            "terminal; else 5, or one more with --state]",
        ),
    ] = None,
    train: Annotated[
        bool, Option("--train", help="Train a policy for --method rl; save it to --policy or -o.")
    ] = False,
    episodes: Annotated[
        int | None,
        Option("--episodes", metavar="N", help="Tours to train on. [default: 2,400 steps' worth]"),
    ] = None,
) -> None:
    """\b
    Example: subtab summarize flights.parquet --steps 5

    Tour a table's segments. Each step shows uniform and different groups of rows, cut from one
    group of the step before. Only a sample is held in memory; sizes are counted over all rows.
    """
    from subtab_cli.api.summarize import open_tour, summarize, train_policy
    from subtab_cli.render.summarize import TourView

    given = resuming.given(choices, source)
    if train:
        if steering != Steering() or (choices.policy and output.file):
            raise UsageError("--train takes one of --policy and -o, and no --state or action")
        if (path := choices.policy or output.file) is None:
            raise UsageError("--train needs a file for the policy: --policy FILE")
        given["policy"] = None
        curve = train_policy(source.data, path, episodes=episodes, steps=steps, **given).curve
        progress = f"from {curve[0]:.2f} to {curve[-1]:.2f}"
        note(f"saved {path}; in training, a step's utility went {progress}")
        return
    if episodes is not None:
        raise UsageError("--episodes goes with --train")
    if (steering.undo or steering.next_) and steering.state is None:
        raise UsageError("--undo and --next need --state FILE")
    refuse_as_output(steering.state, output.file)
    unsteered = steering == Steering(steering.state) and steps is None and choices.method != "swap"
    if output.format() == "table" and not output.file and unsteered and at_terminal():
        from subtab_cli.cli.touring import Touring

        with open_tour(source.data, state=steering.state, **given) as session:
            Touring(session).run()
        return
    tour = summarize(
        source.data,
        steps=steps,
        state=steering.state,
        segment=steering.segment,
        operator=steering.operator,
        attribute=steering.attribute,
        undo=int(steering.undo),
        **given,
    )
    output.emit(TourView(tour))
