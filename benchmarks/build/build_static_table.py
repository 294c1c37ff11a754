"""Train the fast effort's table: the sum of a text's rows should point where MiniLM's vector does.

python -m benchmarks.build.build_static_table DATA OUT.safetensors

It uses no labels, and no text of the five collections or their training parts. Needs torch.
"""

import json
import sys

import numpy as np
import torch
from safetensors.numpy import save_file

from askonce.features.encoders.built_in import StaticEncoder
from askonce.features.encoders.loading import open_encoder
from askonce.features.encoders.tokenizer import word_piece_tokenizer
from benchmarks.data import quora_questions, read_languages, read_other, read_pairs

EPOCHS, BATCH, RATE = 6, 512, 0.01
HELD_OUT = 3000
# Besides each vector, the cosines between a batch's texts should be the teacher's.
COSINES_WEIGH = 20


def training_texts(folder: str) -> list[str]:
    """Questions, and sentences for the words that questions lack."""
    forum = read_other(folder, "semeval_forum_pairs.csv.gz").to_numpy().flat
    sentences = read_languages(folder, "stsb_dev").query("language == 'en'")
    texts = [
        *quora_questions(folder, 10**6),
        *read_pairs(folder, "covid").pairs.flat,
        *sentences[["sentence1", "sentence2"]].to_numpy().flat,
        *(part for post in forum for part in post.split(". ") if 20 < len(part) < 200),
    ]
    distinct = sorted(set(texts))
    return [distinct[at] for at in np.random.default_rng(0).permutation(len(distinct))]


def main(folder: str, out: str) -> None:
    teacher, texts = open_encoder(), training_texts(folder)
    plain = json.loads(teacher.tokenizer) | {"post_processor": None, "padding": None}
    stored = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    tokenizer = word_piece_tokenizer(stored, teacher.max_tokens)
    sequences = [each.ids for each in tokenizer.encode_batch_fast(texts)]
    targets = teacher.encode(texts)
    axes = np.linalg.eigh(targets.T @ targets)[1][:, -StaticEncoder.width :]
    targets = torch.nn.functional.normalize(torch.from_numpy(targets @ axes))

    # Each row starts as its token's own vector, and the shorter the commoner the token is.
    size, (first, last) = tokenizer.get_vocab_size(), teacher._tokenize([""])[0]
    alone = teacher._run_all([(first, at, last) for at in range(size)], -1, True).astype("f4")
    shares = np.bincount(np.concatenate(sequences).astype(int), minlength=size) / len(texts)
    start = (alone - alone.mean(axis=0)) @ axes * (0.02 / (0.02 + shares))[:, None] ** 0.5
    table = torch.nn.EmbeddingBag.from_pretrained(
        torch.tensor(start, dtype=torch.float32), freeze=False, mode="sum", sparse=True
    )

    def vectors(rows) -> torch.Tensor:
        ids = torch.tensor([token for row in rows for token in sequences[row]])
        starts = np.cumsum([0] + [len(sequences[row]) for row in rows[:-1]])
        return torch.nn.functional.normalize(table(ids, torch.from_numpy(starts)))

    optimiser, generator = torch.optim.SparseAdam(table.parameters()), np.random.default_rng(0)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = RATE * 0.6**epoch
        order = HELD_OUT + generator.permutation(len(texts) - HELD_OUT)
        for rows in np.array_split(order, len(order) // BATCH):
            ours, theirs = vectors(rows), targets[rows]
            cosines = (ours @ ours.T - theirs @ theirs.T).square().mean()
            optimiser.zero_grad()
            (COSINES_WEIGH * cosines - (ours * theirs).sum(dim=1).mean()).backward()
            optimiser.step()
        agreement = (vectors(range(HELD_OUT)) * targets[:HELD_OUT]).sum(dim=1).mean().item()
        print(f"epoch {epoch + 1}: held-out cosine to the teacher {agreement:.4f}", flush=True)

    rows = table.weight.detach().numpy()
    steps = np.abs(rows).max(axis=1) / 127
    tensors = {"table": np.rint(rows / steps[:, None]).astype(np.int8), "steps": steps}
    save_file(tensors | {"tokenizer": np.frombuffer(stored.encode(), np.uint8)}, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
