"""Parametric models of one spot in a patch, and their fitter."""
