"""The pixels of a gel: from a scan to its spots, and from known spots to their amounts.

`prepare` makes a scan a `Gel`. `detect` proposes its spots, `model` fits their shapes, and `measure` turns shapes into
numbers. `footprints` fits all gels of a study as one model. `align` readies a gel for matching, and `records` holds
the results, without compiling anything.
"""

__all__ = ["align", "detect", "footprints", "measure", "model", "prepare", "records"]
