"""A clipped top shows nothing, so only its rim can say that it has several members."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.imaging.filters import at
from spotcore.spots.detectors import Proposals

APART_RADII = 1.6  # of the circle that fits the top; members that are closer leave no waist in the rim


def one_for_each_top(proposals: Proposals, saturated: Array) -> Proposals:
    """Give the largest proposal on a clipped top the volumes of the others there."""
    if not saturated.any():
        return proposals
    radii = at(cv2.distanceTransform(saturated.view(np.uint8), cv2.DIST_L2, 5), proposals.xy)
    rows = np.flatnonzero(radii)
    tree = KDTree(proposals.xy[rows])
    volumes = proposals.volumes.copy()
    stays = np.ones(len(volumes), bool)
    for row in rows[np.argsort(-volumes[rows], kind="stable")]:
        near = rows[tree.query_ball_point(proposals.xy[row], APART_RADII * radii[row])]
        parts = near[stays[near] & (volumes[near] < volumes[row])]
        if stays[row]:
            volumes[row] += volumes[parts].sum()
            stays[parts] = False
    return replace(proposals, volumes=volumes)[stays]
