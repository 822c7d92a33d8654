"""Normalisation, linear models and principal components."""
