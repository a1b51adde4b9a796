"""Unit 5: context windows, and a view compared with a copy."""

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    Corpus,
    Functions,
    Stage,
    as_tensor,
    label,
    panels,
    plural,
    seeded,
)

MAX_ROWS = 18


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    context, embedding, width = (stage.knobs[name] for name in ("context", "embedding", "width"))
    stage.heading(f"Contexts of {plural(context, 'token')}")
    dataset = yours.build_dataset(corpus.words[:3], corpus.stoi, context)
    contexts, following = (part[:MAX_ROWS] for part in dataset)
    windows = [[corpus.symbols[i] for i in row] for row in contexts.tolist()]
    stage.table(
        ["context", "next", "row of X", "Y"],
        [
            ("".join(window), corpus.symbols[target], ids, target)
            for window, ids, target in zip(
                windows, contexts.tolist(), following.tolist(), strict=True
            )
        ],
    )

    generator = seeded()
    table = torch.randn(corpus.size, embedding, generator=generator)
    vectors = as_tensor(yours.embed(table, contexts)).contiguous()
    view_against_copy(stage, yours, vectors.clone())

    rows = as_tensor(yours.flatten_context(vectors))
    weights = torch.randn(rows.shape[1], width, generator=generator) / 2
    hidden = as_tensor(yours.hidden_layer(rows, weights, torch.zeros(width)))
    stage.picture("windows", window_picture(windows, rows, hidden))


def view_against_copy(stage: Stage, yours: Functions, vectors: Tensor) -> None:
    stage.heading("A view and a copy")
    tensors = {
        "emb": vectors,
        "flatten_context": yours.flatten_context(vectors),
        "concat_context": yours.concat_context(vectors),
    }
    home = vectors.untyped_storage().data_ptr()
    vectors[0, 0, 0] = 99
    stage.say("After both were made, 99 was written to emb[0, 0, 0].")
    stage.table(
        ["tensor", "shape", "strides", "storage", "first element"],
        [
            (
                name,
                tuple(tensor.shape),
                tensor.stride(),
                "emb's" if tensor.untyped_storage().data_ptr() == home else "its own",
                tensor.flatten()[0].item(),
            )
            for name, tensor in tensors.items()
        ],
    )
    stage.say("A stride is how far to move in storage for one step along a dimension.")


def window_picture(windows: list[list[str]], rows: Tensor, hidden: Tensor) -> Figure:
    context = len(windows[0])
    embedding = rows.shape[1] // context
    title = "From context windows to hidden units, with untrained weights"
    figure, (flat, units) = panels(title, 2, (10, 6), sharey=True)
    reach = float(rows.abs().max())
    image = flat.imshow(rows, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    figure.colorbar(image, label="embedding value")
    names = [" ".join(map(label, window)) for window in windows]
    flat.set_yticks(range(len(windows)), names)
    centres = [embedding * (place + 0.5) - 0.5 for place in range(context)]
    flat.set_xticks(centres, [f"{context - place} back" for place in range(context)])
    for place in range(1, context):
        flat.axvline(embedding * place - 0.5, color="white", linewidth=4)
    flat.set(title="Concatenated embeddings", ylabel="context")
    flat.set_xlabel(f"position in the context, {embedding} elements each")
    image = units.imshow(hidden, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
    figure.colorbar(image, label="activation")
    units.set(title="The hidden layer", xlabel="hidden unit")
    return figure
