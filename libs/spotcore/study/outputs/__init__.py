"""What a user gets from a study.

Start with `tables`, which gathers the stages' results; a new column goes there. `results` holds them, `folder` writes
and opens them, `report` fills the page, and `figures` draws them.
 `quality` judges the images, `cautions` the spots, and `review_queue` ranks both.
"""

__all__ = ["cautions", "figures", "folder", "left_out", "quality", "report", "results", "review_queue", "tables"]
