"""Making the two shipped models: the autoencoder, which needs the 'train' extra, and the protein model.

Start at `run`. For the autoencoder, `fitting` trains the `network` on `batches` of simulated patches, by a `plan`,
with an `optimizer` and a `checkpoint`; `export` then writes it. For the protein model, `examples` gathers labelled
regions and `protein` fits them.
"""

__all__ = ["batches", "checkpoint", "examples", "export", "fitting", "network", "optimizer", "plan", "protein", "run"]
