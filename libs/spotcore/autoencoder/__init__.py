"""The autoencoder that reconstructs spots, and the back ends that run it."""
