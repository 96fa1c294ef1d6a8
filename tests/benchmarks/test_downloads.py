import re

import pytest

from benchmarks.downloads import Table, as_figure


@pytest.mark.parametrize(
    ("low", "high", "ticks"),
    [
        (0.4, 0.53, ["0.0", "0.2", "0.4", "0.6"]),
        (0.9, 1.0, ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
        (0.01, 0.04, ["0.00", "0.01", "0.02", "0.03", "0.04"]),
        (-31.0, 164.0, ["-50", "0", "50", "100", "150", "200"]),
        (0.0, 0.0, ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
    ],
)
def test_a_figures_axis_has_round_ticks(low, high, ticks):
    row = {"rank": 1, "name": "owl", "score": high, "score_low": low, "score_high": high}
    table = Table(
        title="T", rows=[row], names={"name": "N"}, scores={"score": "S"}, interval="95%", places=3
    )
    assert re.findall(r'"middle">([-\d.]+)<', as_figure(table)) == ticks
