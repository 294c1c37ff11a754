"""How long the threads of XGBoost, scikit-learn and torch wait for each other before they sleep."""

import os

SPINS = 1000


def share_the_cores() -> None:
    """Keep a command quick on a busy machine, unless the user chose how threads wait.

    By default, a thread of GNU OpenMP spins 300,000 times at every barrier. While another program
    holds a core, it so keeps off the very thread that it waits for, and boosting passes many
    barriers a tree (dmlc/xgboost#8729). The library reads this variable once, when it is loaded.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", str(SPINS))
