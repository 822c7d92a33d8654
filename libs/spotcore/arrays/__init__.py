"""Spotted arrays: layouts, gridding, segmentation and GenePix results."""
