"""A study of gels: from a sample sheet to tables and a report.

Start with `pipeline`, which has the whole study on one screen. Its stages are `check`, `align`, `fuse`, `detect`,
`measure`, `normalize` and `differences`. Each is a function with a typed result, which `snapshots` can store. They
work through the protocol in `engine`: in this process with `local_engine`, or through the services.
`align` leans on `whole_gel` for what lies beyond the reference, and on `left_out` for gels that do not align.

`run` is what users call. `inputs` reads what they give, and `outputs` makes what they get. `stored` opens a result
folder, so that a later run can continue it. `revise` changes what needs no measuring, such as the hits, and
`reopen` tells when a run asks for no more than that. `gels` stores the aligned gels, and `resume`
the checkpoints of a run that may be cut short.
"""

__all__ = [
    "align",
    "check",
    "context",
    "detect",
    "differences",
    "engine",
    "fuse",
    "gels",
    "images",
    "inputs",
    "left_out",
    "local_engine",
    "measure",
    "normalize",
    "outputs",
    "pipeline",
    "reopen",
    "resume",
    "revise",
    "run",
    "snapshots",
    "spot_map",
    "stored",
    "whole_gel",
]
