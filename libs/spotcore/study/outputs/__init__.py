"""What a user gets from a study.

Start with `tables`, which gathers the stages' results; a new column goes there. `results` holds and writes them, and
`report` fills the page. `quality` judges the images, `cautions` the spots, and `review_queue` ranks both.
"""

__all__ = ["cautions", "quality", "report", "results", "review_queue", "tables"]
