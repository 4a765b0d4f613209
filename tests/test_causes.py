import numpy as np
import pyarrow

from subtab_cli import profile


def gaps_where(missing_at):
    rng = np.random.default_rng(0)
    tenure, plan = rng.integers(1, 73, 5000), rng.choice(list("abcdefgh"), 5000)
    tenure[:11], plan[:11] = 0, "a"
    charges = pyarrow.array(rng.normal(50, 5, 5000), mask=missing_at(tenure, plan, rng))
    found = profile(pyarrow.table({"tenure": tenure, "plan": plan, "charges": charges}))
    return next(each for each in found.findings if each.kind == "missing")


def test_a_cause_may_be_one_rare_value_of_a_number():
    finding = gaps_where(lambda tenure, plan, rng: tenure == 0)
    cause = finding.cause
    assert (cause.place, cause.flagged_share, finding.severity) == ("tenure = 0", 1, "info")


def test_a_cause_may_be_several_categories():
    finding = gaps_where(lambda tenure, plan, rng: np.isin(plan, ["b", "g"]))
    assert finding.cause.place == "plan = b or g"


def test_random_gaps_have_no_cause():
    assert not gaps_where(lambda tenure, plan, rng: rng.random(5000) < 0.05).related
