"""Accuracy, speed and memory, beside peers in the same run.

Run ``python -m benchmarks NAME``. Each module lists its ``BENCHMARKS``: functions that yield the rows of a table.
`peers` runs the other programs, `jobs` writes inputs of any size, and `tools` times them.
"""
