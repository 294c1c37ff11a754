import pickle

import numpy as np
from scipy import sparse
from xgboost import XGBClassifier

from models.boosting import BoostedTrees


def test_a_pickle_names_no_xgboost_class_and_predicts_as_xgboost_does():
    X = sparse.random(200, 5, density=0.5, format="csr", random_state=0)
    y = X[:, 0].toarray().ravel() > 0.3
    pickled = pickle.dumps(BoostedTrees().fit(X, y))
    assert b"xgboost" not in pickled
    expected = XGBClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(pickle.loads(pickled).predict_proba(X), expected, atol=1e-6)
