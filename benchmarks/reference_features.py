"""The 28 features one pair at a time, from plain gensim, SciPy and RapidFuzz calls.

The tests check our features against this, and `feature_speed` times them against it. As in the
published tables, a question with no known word gives infinities and NaNs.
"""

import numpy as np
from gensim.models import KeyedVectors
from rapidfuzz import fuzz
from rapidfuzz.utils import default_process
from scipy import stats
from scipy.spatial import distance

from askonce.features.handcrafted.semantic import content_words
from askonce.features.word_vectors.vectors import WordVectors


def as_keyed_vectors(vectors: WordVectors) -> KeyedVectors:
    keyed = KeyedVectors(vectors.matrix.shape[1])
    keyed.add_vectors(list(vectors.rows), vectors.matrix[list(vectors.rows.values())])
    return keyed


def sentence_vector(words: list[str], vectors: KeyedVectors) -> np.ndarray:
    known = [vectors[word] for word in words if word in vectors]
    total = sum(known, start=np.zeros(vectors.vector_size))
    return total / np.linalg.norm(total)


def reference_row(a: str, b: str, vectors: KeyedVectors) -> dict[str, float]:
    a_words, b_words = content_words(a), content_words(b)
    u, v = sentence_vector(a_words, vectors), sentence_vector(b_words, vectors)
    either = sorted({*a_words, *b_words})
    plain = {"processor": default_process}
    return {
        "len_q1": len(a),
        "len_q2": len(b),
        "diff_len": len(a) - len(b),
        "len_char_q1": len({character for character in a if not character.isspace()}),
        "len_char_q2": len({character for character in b if not character.isspace()}),
        "len_word_q1": len(a.split()),
        "len_word_q2": len(b.split()),
        "common_words": len(set(a.lower().split()) & set(b.lower().split())),
        "fuzz_qratio": fuzz.QRatio(a, b, **plain),
        "fuzz_wratio": fuzz.WRatio(a, b, **plain),
        "fuzz_partial_ratio": fuzz.partial_ratio(a, b),
        "fuzz_token_set_ratio": fuzz.token_set_ratio(a, b, **plain),
        "fuzz_token_sort_ratio": fuzz.token_sort_ratio(a, b, **plain),
        "fuzz_partial_token_set_ratio": fuzz.partial_token_set_ratio(a, b, **plain),
        "fuzz_partial_token_sort_ratio": fuzz.partial_token_sort_ratio(a, b, **plain),
        "wmd": vectors.wmdistance(a_words, b_words, norm=False),
        "norm_wmd": vectors.wmdistance(a_words, b_words, norm=True),
        "cosine_distance": distance.cosine(u, v),
        "minkowski_distance": distance.minkowski(u, v, 3) if np.isfinite(u + v).all() else np.nan,
        "cityblock_distance": distance.cityblock(u, v),
        "euclidean_distance": distance.euclidean(u, v) if np.isfinite(u + v).all() else np.nan,
        "jaccard_distance": distance.jaccard(
            [word in a_words for word in either], [word in b_words for word in either]
        ),
        "canberra_distance": distance.canberra(u, v),
        "braycurtis_distance": distance.braycurtis(u, v),
        "skew_q1vec": stats.skew(u),
        "skew_q2vec": stats.skew(v),
        "kur_q1vec": stats.kurtosis(u),
        "kur_q2vec": stats.kurtosis(v),
    }
