import numpy as np

from askonce.features.collection.opposites import Opposites


def test_words_that_parted_two_pairs_part_the_others():
    opposites = Opposites.found_in(
        [
            ({"alerts", "on"}, {"alerts", "off"}, 0.1),
            ({"sound", "off"}, {"sound", "on"}, 0.3),
            ({"card", "lost"}, {"card", "stolen"}, 0.1),
        ]
    )
    words = [{"switch", "on"}, {"turn", "it", "off"}, {"on", "off"}, {"lost"}, {"stolen"}]
    pairs = np.array([[0, 1], [0, 2], [3, 4]])
    assert opposites.capped(np.full(3, 0.9), pairs, words.__getitem__).tolist() == [0.2, 0.9, 0.9]
