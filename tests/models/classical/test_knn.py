import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from askonce.models.classical.knn import NeighbourVote


@pytest.mark.parametrize(("power", "weights"), [(0, "uniform"), (1, "distance")])
def test_the_vote_equals_scikit_learns(power, weights):
    X = np.random.default_rng(0).normal(scale=100, size=(80, 3))
    y = X[:, 0] > 0
    ours = NeighbourVote(7, power).fit(X[:60], y[:60])
    reference = KNeighborsClassifier(7, weights=weights).fit(X[:60], y[:60])
    np.testing.assert_allclose(
        ours.predict_proba(X[60:]), reference.predict_proba(X[60:]), atol=1e-4
    )
