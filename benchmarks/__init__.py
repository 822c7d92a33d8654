"""Accuracy, speed and memory, beside peers in the same run."""
