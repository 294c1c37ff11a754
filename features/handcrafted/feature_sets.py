"""Paper A's 28 features, and the 20 of them that it ranks highest."""

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion

from askonce.features.handcrafted.basic import BasicFeatures
from askonce.features.handcrafted.fuzzy import FuzzyFeatures
from askonce.features.handcrafted.semantic import SemanticFeatures
from askonce.features.word_vectors.vectors import VectorSource

HANDCRAFTED_NAMES = BasicFeatures.names + FuzzyFeatures.names + SemanticFeatures.names

_OUTSIDE_TOP20 = {
    "diff_len",
    "fuzz_wratio",
    "fuzz_partial_token_set_ratio",
    "fuzz_partial_token_sort_ratio",
    "cityblock_distance",
    "euclidean_distance",
    "jaccard_distance",
    "braycurtis_distance",
}
TOP20_NAMES = tuple(name for name in HANDCRAFTED_NAMES if name not in _OUTSIDE_TOP20)


def handcrafted_features(
    vectors: VectorSource = None,
    *,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    tokenizer: str = "plain",
) -> FeatureUnion:
    """A transformer from pairs to the 28 features, all finite.

    Args:
        vectors: A word2vec, GloVe or KeyedVectors file, a gensim download name, or None to train
            word2vec on the questions given to `fit`.
        random_state: The seed of that training.
        n_jobs: Threads; -1 is all cores.
        tokenizer: For features 16 to 28: "plain", or "treebank" for NLTK's tokens.

    >>> handcrafted_features().fit_transform([("Do cats purr?", "Why do cats purr?")]).shape
    (1, 28)
    """
    return FeatureUnion(
        [
            ("basic", BasicFeatures()),
            ("fuzzy", FuzzyFeatures(n_jobs)),
            ("semantic", SemanticFeatures(vectors, random_state, tokenizer)),
        ],
        verbose_feature_names_out=False,
    )


def top20_selector() -> ColumnTransformer:
    """A step to follow `handcrafted_features`, which keeps the paper's top 20."""
    columns = [HANDCRAFTED_NAMES.index(name) for name in TOP20_NAMES]
    return ColumnTransformer([("top20", "passthrough", columns)], verbose_feature_names_out=False)
