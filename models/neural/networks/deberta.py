"""DeBERTa's attention, arranged for texts as short as questions."""

import math
from typing import Any

import torch
from torch import Tensor, nn


class ShortTextAttention(nn.Module):
    """The weights and the result of transformers' `DisentangledSelfAttention`, in less time.

    That one copies the table of distances for each text of a batch, and scores each token against
    all of its rows. Here the batch shares the table, cut to the distances that its width allows.
    """

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.query_proj, self.key_proj = original.query_proj, original.key_proj
        self.value_proj = original.value_proj
        self.pos_dropout, self.dropout = original.pos_dropout, original.dropout
        self.heads = original.num_attention_heads

    def forward(
        self,
        hidden_states: Tensor,
        attention_mask: Tensor,
        output_attentions: bool = False,
        *,
        rel_embeddings: Tensor,
        **_: Any,
    ) -> tuple[Tensor, Tensor]:
        batch, width, _size = hidden_states.shape
        query, key, value = (
            self._by_head(projection(hidden_states))
            for projection in (self.query_proj, self.key_proj, self.value_proj)
        )
        steps, count = torch.arange(2 * width - 1, device=query.device), len(rel_embeddings)
        near = (steps + count // 2 - width + 1).clamp(0, count - 1)
        distances = self.pos_dropout(rel_embeddings.index_select(0, near))
        rows = steps[:width, None] - steps[:width] + width - 1
        scores = (
            query @ key.mT
            + _against_distances(query, self._by_head(self.key_proj(distances)), rows)
            + _against_distances(key, self._by_head(self.query_proj(distances)), rows.T).mT
        ) / math.sqrt(3 * query.shape[-1])
        is_padding = ~attention_mask.bool().transpose(0, 1)
        attention = scores.masked_fill(is_padding, torch.finfo(scores.dtype).min).softmax(dim=-1)
        mixed = self.dropout(attention) @ value
        return mixed.movedim(0, 2).reshape(batch, width, -1), attention.transpose(0, 1)

    def _by_head(self, vectors: Tensor) -> Tensor:
        """With the heads first, one product for each head serves the whole batch."""
        return vectors.unflatten(-1, (self.heads, -1)).movedim(-2, 0).contiguous()


def _against_distances(tokens: Tensor, distances: Tensor, rows: Tensor) -> Tensor:
    """Token i's product with row `rows[i, j]` of its head's distances, for each j."""
    products = (tokens.flatten(1, 2) @ distances.mT).unflatten(1, tokens.shape[1:3])
    return products.gather(-1, rows.expand(*tokens.shape[:2], -1, -1))


def use_short_text_attention(encoder: Any) -> None:
    """Swap it in where the encoder is a DeBERTa v3 whose distances share no buckets."""
    config = encoder.config
    if (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", -1) <= 0
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
    ):
        for layer in encoder.encoder.layer:
            layer.attention.self = ShortTextAttention(layer.attention.self)
