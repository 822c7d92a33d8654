"""One opened folder: its review, the study that the page shows, and the work in hand."""

import secrets
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spotcore.core.errors import InputError
from spotcore.core.progress import Progress
from spotcore.report.wording import headline
from spotcore.study.engine import Engine
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.report import review_content
from spotcore.study.outputs.results import Study
from spotcore.workbench.gallery import Gallery
from spotcore.workbench.hand_over import TITLES, Order, hand_over, written_files
from spotcore.workbench.jobs import Jobs
from spotcore.workbench.places import SHEET, Places
from spotcore.workbench.plan import Plan, run_plan
from spotcore.workbench.review import Review

RUNNING = "Running the study"


@dataclass(frozen=True, eq=False)
class Shown:
    """A study as the page shows it.

    Attributes
    ----------
    study : Study
    content : dict
        The values for the page's templates, with the ``data`` for its script.
    version : str
        Another for every change.
    run : str
        The name of the review's folder.
    """

    study: Study
    content: dict[str, Any]
    version: str
    run: str

    @property
    def layout(self) -> str:
        """What a page is built around. When this changes it loads anew; otherwise it only takes the new numbers."""
        study = self.study
        left_out = [gel.names for gel in study.left_out]
        images = study.images[["image", "group"]].to_numpy().tolist()
        return repr((self.run, images, study.design.contrast_names, left_out, study.fused.frame))


class Workbench:
    """What the routes act on.

    Attributes
    ----------
    folder : Path
        The one that was opened.
    jobs : Jobs
    shown : Shown or None
        None until a study has been run or opened.
    drawing : Lock
        Held while matplotlib draws, as its settings are shared by all threads.
    """

    def __init__(self, folder: Path, places: Places | None, client: Engine | None) -> None:
        self.folder = folder
        self.jobs = Jobs()
        self.shown: Shown | None = None
        self.drawing = threading.Lock()
        self._client = client
        self._engine: Engine = client or LocalEngine()
        self._opened: tuple[Review, Gallery] | None = None
        self._changes = 0
        self._changes_shown = 0
        self._version_written = ""
        if places:
            self._open(places)

    @property
    def review(self) -> Review:
        """Raises `InputError` if no study has been run."""
        return self._review_and_gallery[0]

    @property
    def gallery(self) -> Gallery:
        """Raises `InputError` if no study has been run."""
        return self._review_and_gallery[1]

    @property
    def is_opening(self) -> bool:
        """Whether there is a study that cannot be shown yet."""
        return self._opened is not None and self.shown is None

    @property
    def sheet(self) -> Path:
        """The sheet that the design starts from, which need not exist."""
        return (self._opened and self.review.places.sheet) or self.folder / SHEET

    @property
    def status(self) -> dict[str, Any]:
        """All that changes, for the page to ask after."""
        status = {"job": self.jobs.status, "problem": self.jobs.problem}  # first, so that idle implies up to date
        shown = self.shown
        if shown is None:
            return {**status, "study": None}
        study = {
            "version": shown.version,
            "layout": shown.layout,
            "headline": headline(shown.study.comparison),
            "criteria": shown.study.comparison.criteria.settings,
            "edits": self.review.listed,
            "markers": [marker.model_dump() for marker in self.review.choices.markers],
            "files": written_files(self.review.places),
            "folder": str(self.review.places.work),
            "isWritten": self._version_written == shown.version,
        }
        return {**status, "study": study}

    def run(self, plan: Plan) -> None:
        """Start a study of the folder's scans. It takes the place of the open one once it has finished."""
        self.check_not_running()
        plan.check(self.folder)

        def work(progress: Progress) -> None:
            earlier = self.review.places if self._opened else None
            engine = self._client or LocalEngine()  # a new one, as a scan that it holds may have been replaced
            with self.drawing:
                places = run_plan(plan, self.folder, earlier, engine, progress)
            self._engine = engine
            self._open(places)

        self.jobs.start(RUNNING, work, can_cancel=True)

    def check_not_running(self) -> None:
        """A change to the open review would not reach the study that is about to take its place."""
        if self.jobs.has(RUNNING):
            raise InputError("That change", "a new study is being run", "Wait for it, or cancel it.")

    def follow_changes(self) -> None:
        """Bring the shown study up to date with the review, behind the page."""
        self._changes += 1
        self.jobs.start("Applying the changes", self._update)

    def write(self, order: Order) -> None:
        """Start writing files, from the study with every edit so far."""

        def work(progress: Progress) -> None:
            shown = self._update(progress)
            with self.drawing:
                hand_over(order, shown.study, self.review.places, self.folder, self._engine, progress)
            self._version_written = shown.version

        self.jobs.start(TITLES[order.kind], work, can_cancel=True)

    @property
    def _review_and_gallery(self) -> tuple[Review, Gallery]:
        if self._opened is None:
            raise InputError(self.folder, "no study has been run in it", "Set one up first.")
        return self._opened

    def _open(self, places: Places) -> None:
        review = Review(places, self._engine)
        self._opened = review, Gallery(review.unedited, self._engine)
        # The unedited study comes first: it is quick, and it is there to mend an edit that no longer applies.
        self.jobs.start("Opening the study", lambda progress: self._show(review.unedited, progress))
        if any(path.exists() for path in (places.edits, places.choices, places.identifications)):
            self.follow_changes()

    def _update(self, progress: Progress) -> Shown:
        changes = self._changes
        if self.shown and changes == self._changes_shown:  # edits in quick succession are measured together
            return self.shown
        shown = self._show(self.review.current(progress), progress)
        self._changes_shown = changes
        return shown

    def _show(self, study: Study, progress: Progress) -> Shown:
        content = review_content(study, self.gallery.page_data(study, progress))
        self.shown = Shown(study, content, secrets.token_hex(8), self.review.places.work.name)
        return self.shown
