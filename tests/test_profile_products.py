"""A total is checked against its price and a quantity with few values."""

import random

from subtab_cli.api.profile import profile


def test_a_wrong_total_is_found_where_quantities_are_small(tmp_path):
    draw = random.Random(0)
    pairs = [(draw.randint(1, 5), draw.randint(1, 500)) for _ in range(300)]
    lines = [f"{n},{price},{n * price + 50 * (at == 9)}" for at, (n, price) in enumerate(pairs)]
    (path := tmp_path / "sales.csv").write_text("\n".join(["qty,price,total", *lines]))
    (found,) = profile(str(path), detectors="constraints").findings
    assert (found.columns, found.count) == (("total", "qty", "price"), 1)
