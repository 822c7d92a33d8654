"""From scans to one frame and one map of spots, whether found anew or taken from an earlier study."""

from dataclasses import dataclass, replace

import pandas as pd

from spotcore.core.errors import EditError
from spotcore.core.progress import Progress, each
from spotcore.study.channels import Images
from spotcore.study.earlier import Earlier
from spotcore.study.edits import Edits
from spotcore.study.engine import Engine, Fused
from spotcore.study.measuring import measure_everywhere, seen
from spotcore.study.options import Options
from spotcore.study.registration import Registrar, Registration
from spotcore.study.spot_edits import OTHER_STUDY, edited
from spotcore.study.spot_map import SpotMap


@dataclass(frozen=True, eq=False)
class Mapped:
    images: Images  # without those that an edit excludes
    registration: Registration
    spots: SpotMap
    tables: list[pd.DataFrame]  # for each image, a row for each shape


@dataclass(frozen=True, eq=False)
class Mapper:
    engine: Engine
    options: Options
    progress: Progress

    def anew(self, images: Images) -> Mapped:
        """Spots are numbered before any edit, so that the numbers are those that the edits were made on."""
        edits = self.options.edits
        if edits.reference is not None and edits.reference not in images.names:
            raise EditError("edits", f"they were made on {edits.reference!r}, which the sheet lacks", OTHER_STUDY)
        registration = Registrar(self.engine, images, self.progress).register(edits.reference)
        found = self._measured(images, registration, self._detected(registration.fused), confirm=True)
        if not edits.edits or not found.spots.highest:
            return found
        kept = images.kept_without([edit["image"] for edit in edits.doing("exclude")])
        images, registration = images[kept], replace(registration, warps=[registration.warps[at] for at in kept])
        registration = self._corrected(images, registration, edits, fuse_again=len(images) < len(found.images))
        spots = edited(self.engine, found.spots, edits, registration.fused)
        return self._measured(images, registration, spots, confirm=False)

    def continued(self, images: Images, earlier: Earlier) -> Mapped:
        """Known scans keep their warps. Spots are looked for again only if there are new scans."""
        new, everything = self.options.new_edits, self.options.all_edits
        if new.reference not in (None, earlier.reference):
            cause = f"they were made on {new.reference!r}, but {earlier.folder} lies on {earlier.reference!r}"
            raise EditError("edits", cause, OTHER_STUDY)
        images = images[images.kept_without([edit["image"] for edit in everything.doing("exclude")])]
        known = {
            at: earlier.warps[check.sha256] for at, check in enumerate(images.checks) if check.sha256 in earlier.warps
        }
        warps = Registrar(self.engine, images, self.progress).extend(earlier.fused, known)
        # A stored warp already passes through the earlier landmarks.
        unsettled = {edit["image"] for edit in new.doing("landmark")} | {
            name for at, name in enumerate(images.names) if at not in known
        }
        unsettled = {images.names[at] for name in unsettled for at in images.gel_of(name)}
        landmarks = Edits(tuple(edit for edit in everything.doing("landmark") if edit["image"] in unsettled))
        changed = {check.sha256 for check in images.checks} != set(earlier.warps)
        registration = self._corrected(
            images, Registration(earlier.reference, warps, earlier.fused), landmarks, fuse_again=changed
        )
        spots, grown = edited(self.engine, earlier.spots, new, registration.fused), len(known) < len(images)
        if grown:
            spots = spots.plus(self._detected(registration.fused))
        return self._measured(images, registration, spots, confirm=grown)

    def _corrected(self, images: Images, registration: Registration, edits: Edits, *, fuse_again: bool) -> Registration:
        registrar, landmarks = Registrar(self.engine, images, self.progress), edits.doing("landmark")
        for edit in landmarks:
            if registration.reference in [images.names[at] for at in images.gel_of(edit["image"])]:
                raise edit.error("that is the reference gel, which is not warped", "Set it on the other gel.")
        if not landmarks and not fuse_again:
            return registration
        warps = registrar.through_landmarks(registration.warps, registration.fused, landmarks)
        return registrar.finished(registration.reference, warps, registration.fused.frame)

    def _detected(self, fused: Fused) -> SpotMap:
        (found,) = each(self.progress, "Detecting spots", self.engine.detect, [fused])
        judged = found.judged(self.engine.score(found.regions, self.options.protein_model))
        return SpotMap.of(judged, self.options.least_protein)

    def _measured(self, images: Images, registration: Registration, spots: SpotMap, *, confirm: bool) -> Mapped:
        measurer = self.options.measurer
        tables = measure_everywhere(self.engine, images, registration.warps, spots.shapes, measurer, self.progress)
        return Mapped(images, registration, spots.confirmed(seen(tables)) if confirm else spots, tables)
