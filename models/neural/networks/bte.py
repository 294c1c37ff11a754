"""Paper S's network: a BERT-family encoder under a convolutional or a mean-pooling head."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from askonce.errors import ArgumentError
from askonce.models.neural.networks.deberta import use_short_text_attention
from askonce.models.neural.networks.layers import Padded, merge, merged_width, stack

FILTER_WIDTHS = (2, 3, 4, 5)
FILTERS = 100


class ConvolutionHead(nn.Module):
    """Each filter's maximum over the windows that lie wholly inside the text."""

    def __init__(self, token_width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(token_width, FILTERS, size) for size in FILTER_WIDTHS
        )
        self.width = FILTERS * len(FILTER_WIDTHS)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        shortfall = (0, max(max(FILTER_WIDTHS) - mask.shape[1], 0))
        channels = functional.pad(tokens.transpose(1, 2), shortfall)
        mask = functional.pad(mask, shortfall)
        maxima = []
        for size, convolution in zip(FILTER_WIDTHS, self.convolutions, strict=True):
            ends_inside = mask[:, None, size - 1 :]
            maxima.append((convolution(channels).relu() * ends_inside).amax(dim=2))
        return torch.cat(maxima, dim=1)


class MeanHead(nn.Module):
    """The mean of the real tokens' vectors."""

    def __init__(self, token_width: int) -> None:
        super().__init__()
        self.width = token_width

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return (tokens * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class Bte(nn.Module):
    """Takes two questions' ids if `siamese`, else the joined pair's ids and segment ids.

    With `mark_shared`, the marks of the joined pair's tokens follow. `hidden_width` is that of a
    dense layer under the output, if any.
    """

    def __init__(
        self,
        encoder: Any,
        *,
        head: str,
        siamese: bool,
        agreement: bool,
        dropout: float,
        mark_shared: bool,
        hidden_width: int = 0,
    ) -> None:
        super().__init__()
        if hasattr(encoder, "pooler"):
            encoder.pooler = None
        use_short_text_attention(encoder)
        self.encoder, self.siamese, self.agreement = encoder, siamese, agreement
        self.head = (ConvolutionHead if head == "cnn" else MeanHead)(encoder.config.hidden_size)
        width = merged_width(self.head.width, agreement) if siamese else self.head.width
        hidden = [nn.Linear(width, hidden_width), nn.ReLU()] if hidden_width else []
        self.hidden = nn.Sequential(*hidden)
        self.output = nn.Sequential(nn.Dropout(), nn.Linear(hidden_width or width, 2))
        if mark_shared:
            # From zero, so that training starts at the pretrained encoder.
            self.mark = nn.Parameter(torch.zeros(encoder.get_input_embeddings().embedding_dim))
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout

    def forward(self, first: Padded, second: Padded, marks: Padded | None = None) -> Tensor:
        if self.siamese:
            u, v = self._encode(stack(first, second)).chunk(2)
            vector = merge(u, v, self.agreement)
        elif getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            vector = self._encode(first, marks, token_type_ids=second.ids)
        else:
            vector = self._encode(first, marks)
        # A softmax over two classes is the sigmoid of their difference.
        other, duplicate = self.output(self.hidden(vector)).unbind(dim=1)
        return duplicate - other

    def train_top(self, n_layers: int, *, embeddings: bool) -> None:
        """Freeze the encoder below its top layers. Embeddings can train only if all layers do."""
        depth = self.encoder.config.num_hidden_layers
        if n_layers == depth:
            self.encoder.embeddings.requires_grad_(embeddings)
            return
        layers = self._layers()
        if layers is None or n_layers > depth:
            least = depth if layers is None else 0
            raise ArgumentError(f"trainable_layers takes {least} to {depth} with this encoder.")
        self.encoder.requires_grad_(False)
        for layer in list(layers)[depth - n_layers :]:
            layer.requires_grad_(True)

    def depths(self) -> dict[nn.Parameter, int]:
        """How many layers of the encoder lie above each of its weights."""
        layers = list(self._layers() or [])
        parts = [*reversed(layers), self.encoder.embeddings]
        return {weight: at for at, part in enumerate(parts) for weight in part.parameters()}

    def _layers(self) -> nn.ModuleList | None:
        stacks = (m for m in self.encoder.modules() if isinstance(m, nn.ModuleList))
        depth = self.encoder.config.num_hidden_layers
        return next((layers for layers in stacks if len(layers) == depth), None)

    def _encode(self, text: Padded, marks: Padded | None = None, **segments: Tensor) -> Tensor:
        ids = text.ids.masked_fill(~text.mask, self.encoder.config.pad_token_id or 0)
        tokens = {"input_ids": ids}
        if marks is not None:
            added = marks.ids[:, :, None] * self.mark
            tokens = {"inputs_embeds": self.encoder.get_input_embeddings()(ids) + added}
        states = self.encoder(**tokens, attention_mask=text.mask.long(), **segments)
        return self.head(states.last_hidden_state, text.mask)
