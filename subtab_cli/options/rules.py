"""The options of `rules` and `rule_rows`."""

from typing import Annotated, Literal, get_args

from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading
from subtab_cli.options.shared import ItemOptions, RuleThresholds

ItemsetKind = Literal["frequent", "closed", "maximal"]
MinerName = Literal["bitset", "apriori"]

#: By default, this many rules are chosen, which fill one screen.
TOP_RULES = 15
#: By default, the chosen rules have at most this many items, since longer ones are hard to read.
TOP_RULE_LENGTH = 4


class RuleSearchOptions(RuleThresholds, ItemOptions, Reading, total=False):
    """The options that decide which rules are listed, and in which order."""

    min_lift: Annotated[
        float, Option(metavar="RATIO", default=0, minimum=0, help="The least lift of a rule.")
    ]
    min_conviction: Annotated[
        float, Option(metavar="RATIO", default=0, minimum=0, help="The least conviction of a rule.")
    ]
    min_length: Annotated[
        int,
        Option(metavar="N", default=1, minimum=1, help="The fewest items, on both sides together."),
    ]
    max_length: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            help=f"The most items. [default: {TOP_RULE_LENGTH}; any with --all]",
        ),
    ]
    max_then: Annotated[
        int | None,
        Option(metavar="N", minimum=1, help="With --all, the most items in a conclusion."),
    ]
    top: Annotated[
        int | None,
        Option(metavar="N", minimum=1, help=f"List at most so many. [default: {TOP_RULES} rules]"),
    ]
    all: Annotated[bool, Option(help="List everything, with no pruning.")]
    miner: Annotated[
        MinerName,
        Option(
            default="bitset",
            choices=get_args(MinerName),
            help="apriori is the SubTab paper's miner. It finds the same, far more slowly.",
        ),
    ]


class RulesOptions(RuleSearchOptions, total=False):
    """Adds the two options that change the type of the result."""

    count: Annotated[bool, Option(help="Only count what --all would list.")]
    itemsets: Annotated[
        ItemsetKind | None,
        Option(
            choices=get_args(ItemsetKind),
            python_only=True,
            help="List itemsets of this kind instead of rules.",
        ),
    ]
