"""What the shipped score and the judge, or a trained model, say of pairs of an export's texts."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from askonce.features.collection.opposites import Opposites
from askonce.features.collection.search import Positions
from askonce.models.pretrained.collection_score import Floats, logistic
from askonce.models.pretrained.collection_scorer import DECIMALS, CollectionScorer, Judged
from askonce.models.pretrained.presets import Preset
from askonce.models.pretrained.profile import Profile, columns_of
from askonce.pipelines.search.find.groups import KnownScores, Scorer

if TYPE_CHECKING:
    from askonce.models import PairClassifier

# The judge costs about six encodings a pair, so in a large export it reads the most doubtful only.
_ALWAYS_JUDGED = 2000
_JUDGED_A_TEXT = 0.1


@dataclass(frozen=True)
class ShippedScore:
    """No verdict changes it, so every round of learning shares one. It scores each pair once."""

    texts: list[str]
    """A text that several parts of the scope have is here once for each."""
    places: Positions
    """Each text's in the scorer's collection, which knows no parts."""
    candidates: Positions
    scorer: CollectionScorer
    model: "PairClassifier | None"
    """If given, it scores in the place of `scorer`."""

    @cached_property
    def judged(self) -> Judged:
        """The candidates."""
        if self.model:
            return Judged(self._without_judge(self.candidates), np.empty(0, np.intp), Opposites())
        most = _ALWAYS_JUDGED + int(_JUDGED_A_TEXT * len(self.texts))
        judged = self.scorer.judged(self.places[self.candidates], most)
        return judged._replace(probabilities=judged.probabilities.round(DECIMALS))

    @cached_property
    def probabilities(self) -> KnownScores:
        """Of any pairs."""
        return KnownScores(self.candidates, self.judged.probabilities, self._without_judge)

    def refitted(self, profile: Profile) -> KnownScores | None:
        """The same by a profile, unless that is empty."""
        score = partial(self.by_profile, profile, self.probabilities)
        return KnownScores(self.candidates[:0], np.empty(0), score) if profile.change else None

    def by_profile(self, profile: Profile, score: Scorer, pairs: Positions) -> Floats:
        collection, places = self.scorer.collection, self.places[pairs]
        return profile.applied(score(pairs), collection, places).round(DECIMALS)

    def columns(self, pairs: Positions) -> Floats:
        """What a profile reads."""
        return columns_of(self.probabilities(pairs), self.scorer.collection, self.places[pairs])

    @property
    def is_in_haste(self) -> bool:
        return not self.model and self.scorer.preset.is_in_haste(len(self.scorer.collection.texts))

    def hasty(self, pairs: Positions) -> Floats:
        """Without reading the words, which takes the longest."""
        return logistic(self.scorer.log_odds(self.places[pairs]))

    def _without_judge(self, pairs: Positions) -> Floats:
        if not len(pairs):
            return np.empty(0)
        if not self.model:
            places, opposites = self.places[pairs], self.judged.opposites
            return self.scorer.probabilities(places, opposites).round(DECIMALS)
        return self.model.predict_proba(self._text_array[pairs])[:, 1].round(DECIMALS)

    @cached_property
    def _text_array(self) -> NDArray[np.object_]:
        return np.array(self.texts, dtype=object)


def score_name(preset: Preset, model: "PairClassifier | None" = None) -> str:
    """By which a profile knows the scale that it was learned on."""
    return preset.name + " with a model" * (model is not None)
