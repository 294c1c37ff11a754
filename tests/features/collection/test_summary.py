import numpy as np
import pytest

from askonce.features.collection.summary import NEIGHBOURS, Summary


@pytest.mark.parametrize(
    ("size", "cosine", "lead"), [(200_000, 0.6, 0.19), (200_000, 0.85, 0), (5000, 0.6, 0)]
)
def test_a_large_forum_is_not_taken_for_crowds(size, cosine, lead):
    cosines = np.full((4, NEIGHBOURS), cosine, dtype=np.float32)
    summary = Summary.of(size, 0, np.eye(4, dtype=np.float32), cosines)
    assert summary.lead == pytest.approx(lead, abs=1e-6)
