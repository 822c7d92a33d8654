"""Gels."""
