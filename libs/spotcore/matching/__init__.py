"""Matching spot lists and aligning gels."""
