import pytest

pytest.importorskip("torch")

import torch

from askonce.models.neural.losses import logits_and_loss


def test_only_a_duplicate_must_rank_above_its_batch():
    output = torch.zeros(3, 3, requires_grad=True)
    logits, loss = logits_and_loss(output, torch.tensor([1.0, 0, 0]), torch.ones(3))
    loss.backward()
    assert logits.shape == (3,)
    assert output.grad.sign().tolist() == [[-1, 1, 1], [1, 1, 0], [1, 0, 1]]


def test_plain_logits_have_the_weighted_log_loss():
    logits, targets, weights = torch.tensor([[2.0, -1], [0.3, 1], [0.5, 1.5]])
    expected = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, weights)
    assert logits_and_loss(logits, targets, weights)[1].item() == pytest.approx(expected.item())
