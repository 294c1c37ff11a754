"""Turn a pretrained transformer's weights into an int8 ONNX network, without torch.

A batch holds texts of one length, so the network needs no padding and no mask. Between the
attention steps, the tokens of all its texts are the rows of one matrix.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from askonce.features.encoders.onnx.graph import Graph, Weights

VERSION = 1
"""Raise it when a change here makes the converted networks in users' caches wrong."""

PRECISIONS = ("int8", "mixed", "float")
"""Quickest first. `mixed` keeps in float the one step whose inputs have large outliers."""

IDS = "input_ids"
_END = 2**40
_DEBERTA_V3 = {
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def deberta_classifier(config: Mapping[str, Any], weights: Mapping[str, Weights]) -> bytes:
    """DeBERTa-v3 with its classification head, for up to `deberta_reach` tokens."""
    model = _Deberta(config, {name.removeprefix("deberta."): weights[name] for name in weights})
    first = model.last_layer(first_token_only=True)
    pooled = model.graph("Gelu", model.linear(first, "pooler.dense", int8=False))
    return model.graph.serialised([IDS], model.linear(pooled, "classifier", int8=False))


def token_encoder(
    config: Mapping[str, Any], weights: Mapping[str, Weights], precision: str
) -> bytes:
    """BERT, RoBERTa, XLM-R or MPNet, with a vector for each token, in one of `PRECISIONS`."""
    graph, tokens = token_graph(config, weights, precision, {})
    return graph.serialised([IDS], tokens)


def token_graph(
    config: Mapping[str, Any],
    weights: Mapping[str, Weights],
    precision: str,
    tables: Mapping[str, Weights],
) -> tuple[Graph, str]:
    """That network, to build on, and its output.

    `tables` names more inputs. Each picks a row of its table to add to each token's embedding.
    """
    families = {"bert": _Bert, "roberta": _Roberta, "xlm-roberta": _Roberta, "mpnet": _Mpnet}
    family = config.get("model_type")
    if family not in families:
        raise ValueError(f"it is a {family} model, and only {', '.join(families)} run without ONNX")
    for name, usual in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
        if (config.get(name) or usual) != usual:
            raise ValueError(f"its {name} is {config[name]}, and only {usual} runs without ONNX")
    named = {
        name.removeprefix(f"{family.removeprefix('xlm-')}.")
        .replace("Norm.gamma", "Norm.weight")
        .replace("Norm.beta", "Norm.bias"): np.asarray(tensor, dtype=np.float32)
        for name, tensor in weights.items()
    }
    return families[family](config, named, precision).token_vectors(tables)


def deberta_graph(
    config: Mapping[str, Any],
    weights: Mapping[str, Weights],
    precision: str,
    tables: Mapping[str, Weights],
) -> tuple[Graph, str]:
    """What `token_graph` gives, for DeBERTa-v3 and texts of up to `deberta_reach` tokens."""
    return _Deberta(config, weights, precision).token_vectors(tables)


def deberta_reach(config: Mapping[str, Any]) -> int:
    """The most tokens that this DeBERTa can be given here; 0 if it is not built as v3 is."""
    if config.get("conv_kernel_size") or not _DEBERTA_V3.items() <= config.items():
        return 0
    # Further apart than half their number, distances share buckets.
    buckets = config.get("position_buckets", -1)
    return buckets // 2 if buckets > 0 else max(config["max_relative_positions"], 0)


class _Transformer:
    """The layers that BERT and its successors share. A family says how positions get in."""

    projections = ("self.query", "self.key", "self.value")
    attention_output = "output.dense"
    attention_norm = "output.LayerNorm"
    score_terms = 1
    tables: Mapping[str, Weights] = {}

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Weights], precision: str = "int8"
    ) -> None:
        self.config, self.weights, self.precision = config, weights, precision
        self.graph = Graph(int8=precision != "float")
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.shape = self.graph("Shape", IDS)
        self.length = self.graph("Slice", self.shape, [1], [2])

    def with_positions(self, tokens: str) -> str:
        """The embeddings, before they are normalised."""
        return tokens

    def with_relative_positions(self, scores: str, queries: str, keys: str, layer: str) -> str:
        """One layer's attention scores, before the softmax."""
        return scores

    def token_vectors(self, tables: Mapping[str, Weights]) -> tuple[Graph, str]:
        """The graph with these added inputs, and its output of a vector for each token."""
        self.tables = tables
        return self.graph, self.by_text(self.last_layer())

    def last_layer(self, first_token_only: bool = False) -> str:
        """A row for each token, or for each text's first, which saves most of the last layer."""
        op, layers = self.graph, self.config["num_hidden_layers"]
        table = self.weights["embeddings.word_embeddings.weight"]
        rows = self.with_positions(op.lookup(table, op("Reshape", IDS, [-1])))
        for name, added in self.tables.items():
            rows = op("Add", rows, op("Gather", added, op("Reshape", name, [-1])))
        rows = self._norm(rows, "embeddings.LayerNorm")
        for number in range(layers):
            layer = f"encoder.layer.{number}."
            context = self._attend(rows, f"{layer}attention.")
            if first_token_only and number == layers - 1:
                context, rows = (
                    op("Slice", at, [0], [_END], [0], self.length) for at in (context, rows)
                )
            attended = self.linear(context, f"{layer}attention.{self.attention_output}")
            rows = self._norm(op("Add", attended, rows), f"{layer}attention.{self.attention_norm}")
            hidden = op("Gelu", self.linear(rows, f"{layer}intermediate.dense"))
            fed = self.linear(hidden, f"{layer}output.dense", int8=self.precision == "int8")
            rows = self._norm(op("Add", fed, rows), f"{layer}output.LayerNorm")
        return rows

    def by_text(self, rows: str) -> str:
        """In the shape (text, token, width)."""
        return self.graph("Reshape", rows, self.graph("Concat", self.shape, [-1], axis=0))

    def distances(self) -> str:
        """A square of each token's place, less each other's."""
        op = self.graph
        places = op("Range", np.int64(0), op("Squeeze", self.length), np.int64(1))
        return op("Sub", op("Unsqueeze", places, [1]), places)

    def linear(self, rows: str, name: str, int8: bool = True) -> str:
        return self.graph.linear(rows, *self.parameters(name), int8)

    def parameters(self, name: str) -> tuple[Weights, Weights]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def projection(self, layer: str, which: int) -> tuple[Weights, Weights]:
        """Of the queries (0), keys or values. The first has the scores' scale folded in."""
        weight, bias = self.parameters(layer + self.projections[which])
        scale = np.float32(
            (self.score_terms * self.width / self.heads) ** -0.5 if which == 0 else 1
        )
        return weight * scale, bias * scale

    def _attend(self, rows: str, layer: str) -> str:
        op = self.graph
        weights, biases = zip(*(self.projection(layer, which) for which in range(3)), strict=True)
        projected = op.linear(rows, np.vstack(weights), np.hstack(biases))
        by_head = op("Concat", self.shape, [self.heads, -1], axis=0)
        queries, keys, values = (
            op("Transpose", op("Reshape", part, by_head), perm=[0, 2, 1, 3])
            for start in range(0, 3 * self.width, self.width)
            for part in [op("Slice", projected, [start], [start + self.width], [1])]
        )
        scores = op("MatMul", queries, op("Transpose", keys, perm=[0, 1, 3, 2]))
        scores = self.with_relative_positions(scores, queries, keys, layer)
        context = op("MatMul", op("Softmax", scores, axis=-1), values)
        return op("Reshape", op("Transpose", context, perm=[0, 2, 1, 3]), [-1, self.width])

    def _norm(self, rows: str, name: str) -> str:
        epsilon = self.config["layer_norm_eps"]
        return self.graph("LayerNormalization", rows, *self.parameters(name), epsilon=epsilon)


class _Bert(_Transformer):
    """A learnt vector for each place."""

    def first_place(self) -> int:
        return 0

    def with_positions(self, tokens: str) -> str:
        op, table = self.graph, self.weights["embeddings.position_embeddings.weight"]
        segments = self.weights.get("embeddings.token_type_embeddings.weight", np.zeros(1, "f4"))
        in_use = op("Slice", table[self.first_place() :] + segments[0], [0], self.length)
        return op("Reshape", op("Add", self.by_text(tokens), in_use), [-1, self.width])


class _Roberta(_Bert):
    def first_place(self) -> int:
        return self.config.get("pad_token_id", 1) + 1


class _Mpnet(_Roberta):
    """Each score also gains a bias for its distance, as in T5. All the layers share it."""

    projections = ("attn.q", "attn.k", "attn.v")
    attention_output = "attn.o"
    attention_norm = "LayerNorm"

    @cached_property
    def _bias(self) -> str:
        op, reach = self.graph, self.config["max_position_embeddings"]
        signed = np.arange(-reach, reach)
        # In each direction, 8 buckets of one distance, then 8 that widen up to a distance of 128.
        far = 8 + (2 * np.log2(np.maximum(abs(signed), 8) / 8)).astype(int).clip(max=7)
        buckets = 16 * (signed < 0) + np.minimum(abs(signed), far)
        table = self.weights["encoder.relative_attention_bias.weight"][buckets].T
        return op("Gather", table, op("Add", self.distances(), [reach]), axis=1)

    def with_relative_positions(self, scores: str, queries: str, keys: str, layer: str) -> str:
        return self.graph("Add", scores, self._bias)


class _Deberta(_Transformer):
    """Each score gains two terms: the query and the key, each against their distance's vector."""

    projections = ("self.query_proj", "self.key_proj", "self.value_proj")
    score_terms = 3

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Weights], precision: str = "int8"
    ) -> None:
        super().__init__(config, weights, precision)
        op, reach = self.graph, deberta_reach(config)
        table = weights["encoder.rel_embeddings.weight"]
        table = table[len(table) // 2 - reach : len(table) // 2 + reach]
        spread = np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        gain, bias = self.parameters("encoder.LayerNorm")
        self._distances = (table - table.mean(axis=1, keepdims=True)) / spread * gain + bias
        self._in_use = op("Sub", [reach], self.length), op("Add", [reach], self.length), [2]

        apart = op("Add", self.distances(), self.length)
        texts = op("Slice", self.shape, [0], [1])
        whole = op("Concat", texts, [self.heads], self.length, self.length, axis=0)
        self._picks = op("Expand", apart, whole), op("Expand", op("Transpose", apart), whole)

    def with_relative_positions(self, scores: str, queries: str, keys: str, layer: str) -> str:
        op, terms = self.graph, []
        for which, tokens in enumerate((queries, keys)):
            weight, bias = self.projection(layer, 1 - which)
            # In float64, so that each machine's BLAS rounds to the same network.
            projected = (self._distances.astype(np.float64) @ weight.T + bias).astype(np.float32)
            by_head = projected.reshape(len(projected), self.heads, -1).transpose(1, 2, 0)
            products = op("MatMul", tokens, op("Slice", by_head, *self._in_use))
            terms.append(op("GatherElements", products, self._picks[which], axis=3))
        return op("Add", op("Add", scores, terms[0]), op("Transpose", terms[1], perm=[0, 1, 3, 2]))
