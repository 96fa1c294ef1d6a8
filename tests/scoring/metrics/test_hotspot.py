import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.metrics.hotspot import hotspot_weights


def test_no_claims_have_no_weights():
    assert hotspot_weights(np.empty((0, 4)), []).shape == (0,)


@pytest.mark.parametrize("count", [np.nan, 0.0, 50.0])
@pytest.mark.parametrize("influence", [np.nan, 0.0, 1.0])
def test_claims_that_look_alike_weigh_the_same(count, influence):
    assert hotspot_weights(np.full((3, 4), count), [influence] * 3) == pytest.approx([0.5] * 3)


def test_a_wide_range_is_squeezed_to_ten_to_one():
    weights = hotspot_weights(np.full((3, 4), np.nan), [1, 10, 100])
    assert weights == pytest.approx([0.5, 0.5 * 10**0.5, 5])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.floats(), min_size=5, max_size=5), min_size=1, max_size=8))
def test_any_reach_gives_finite_positive_weights(rows):
    table = np.array(rows)
    weights = hotspot_weights(table[:, :4], table[:, 4])
    assert np.isfinite(weights.sum())
    assert 0 < weights.max() <= 10.000001 * weights.min()
