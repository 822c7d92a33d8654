"""Texture features, genetic feature selection, and the model that tells protein from artefact."""
