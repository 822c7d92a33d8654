"""Normalisation, linear models, pI and MW scales, principal components and classification."""
