"""Comparing and classifying samples from any table: ours, or another program's."""
