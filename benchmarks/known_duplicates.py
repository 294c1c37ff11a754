"""Public data as collections of texts in which the duplicates are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from askonce.features.text.cleaning import copy_key, first_of_each
from askonce.pipelines.datasets.pairs import LabelledPairs
from askonce.pipelines.datasets.splits import make_split
from askonce.pipelines.search.rows import clean_texts
from benchmarks.data import read_other, read_pairs


@dataclass
class Labelled:
    """Distinct cleaned texts. Those of one `group` are duplicates; `links` were labelled so."""

    texts: list[str]
    group: np.ndarray
    links: np.ndarray

    def in_one_group(self, pairs: np.ndarray) -> np.ndarray:
        return self.group[pairs[:, 0]] == self.group[pairs[:, 1]]

    def is_linked(self, pairs: np.ndarray) -> np.ndarray:
        return np.isin(np.sort(pairs) @ [2**32, 1], np.sort(self.links) @ [2**32, 1])


def linked(rows: list[str], links: np.ndarray) -> Labelled:
    cleaned, _ = clean_texts(rows)
    distinct = first_of_each(cleaned)
    position = {key: at for at, key in enumerate(distinct)}
    links = np.array([position.get(copy_key(text), -1) for text in cleaned])[links]
    links = links[(links >= 0).all(axis=1)]
    graph = sparse.coo_matrix((np.ones(len(links)), links.T), shape=(len(distinct),) * 2)
    return Labelled(list(distinct.values()), connected_components(graph, False)[1], links)


def of_pairs(data: LabelledPairs) -> Labelled:
    ends = np.arange(data.pairs.size).reshape(-1, 2)
    return linked(data.pairs.ravel().tolist(), ends[data.labels == 1])


def banking(folder: str) -> Labelled:
    table = read_other(folder, "banking_queries.csv")
    intents = pd.factorize(table["category"])[0]
    return linked(table["text"].tolist(), np.argwhere(intents[:, None] == intents))


def medical(folder: str) -> Labelled:
    return of_pairs(read_pairs(folder, "medical"))


def quora(folder: str) -> Labelled:
    return of_pairs(make_split(read_pairs(folder, "quora"), disjoint=True).test)


def hadoop(folder: str) -> Labelled:
    table = read_other(folder, "hadoop_issues.csv.gz")
    ids = read_other(folder, "hadoop_duplicates.csv").to_numpy()
    links = pd.Index(table["Issue id"]).get_indexer(ids.ravel()).reshape(-1, 2)
    links = np.unique(np.sort(links[(links >= 0).all(axis=1)]), axis=0)
    return linked((table["Summary"] + "\n" + table["Description"]).tolist(), links)
