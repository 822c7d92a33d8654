"""What the table commands ask of whoever does the work, if that is not this process."""

from typing import Any, Protocol

import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.progress import Progress
from spotcore.stats.classification import Cohort, Discrimination, Method
from spotcore.stats.design import Design


class TableEngine(Protocol):
    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame: ...

    def discriminate(self, values: Array, cohort: Cohort, method: Method, progress: Progress) -> Discrimination: ...

    def versions(self) -> dict[str, Any]: ...
