import numpy as np
from scipy import sparse

from askonce.features.collection import search as text_search
from askonce.features.collection.search import NOBODY, TextSearch
from askonce.features.collection.terms import N_TERMS, count_terms, weigh_terms


def test_the_approximate_search_reads_a_part_and_finds_near_pairs(monkeypatch):
    for name, value in {"EXACT_UP_TO": 100, "_TEXTS_A_LIST": 50, "_LISTS_PROBED": 6}.items():
        monkeypatch.setattr(text_search, name, value)
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(1500, 16)).repeat(2, 0) + generator.normal(0, 0.1, (3000, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    search = TextSearch.of(vectors, sparse.csr_matrix((3000, N_TERMS), dtype=np.float32))
    assert (search.vectors.nlist, search.vectors.nprobe) == (60, 6)
    assert np.mean(search.nearest(vectors, 2)[:, 1] == np.arange(3000) ^ 1) > 0.98


def test_rare_terms_find_a_text_and_common_ones_are_not_looked_up(monkeypatch):
    monkeypatch.setattr(text_search, "_RARE_UP_TO", 3)
    counts = count_terms(["the zebra", "the zebra foal", "the cat", "the dog"])
    search = TextSearch.of(np.eye(4, dtype=np.float32), counts)
    terms = weigh_terms(counts, search.frequencies(counts.indices), 4)
    expected = [[0, 1, NOBODY], [1, 0, NOBODY], [2, NOBODY, NOBODY], [3, NOBODY, NOBODY]]
    assert search.sharing_terms(terms, 3).tolist() == expected
