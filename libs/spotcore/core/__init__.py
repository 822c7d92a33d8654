"""What every other package builds on. Nothing here knows of gels.

Start at `errors`: every error that a user can cause is one of those. `tables` reads tables and `writing` writes
them. `output` makes results appear whole, by way of `staging`, and `versioned` stamps stored files. `plugins` loads
entry points. `kernels` compiles loops, `threads` runs them in parallel, and `progress`, `deadline` and `retries`
watch, stop and repeat long work.
"""

__all__ = [
    "arrays",
    "deadline",
    "errors",
    "files",
    "findings",
    "kernels",
    "output",
    "plugins",
    "progress",
    "retries",
    "settings",
    "software",
    "staging",
    "status",
    "tables",
    "threads",
    "versioned",
    "writing",
]
