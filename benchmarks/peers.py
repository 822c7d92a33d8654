"""Other programs and recipes, run as their users would run them."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy import ndimage
from scipy.interpolate import griddata
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from skimage.feature import peak_local_max
from skimage.segmentation import watershed
from sklearn.cluster import KMeans
from sklearn.cross_decomposition import PLSRegression

from spotcore.core.arrays import Array, robust_sd
from spotcore.patches.fit import model_bounds
from spotcore.spots.models.profiles import MODELS
from spotcore.synth.edges import LEVELS

BEADS_SETTINGS = Path("/usr/share/beads")


def beads_file(scan: Path, settings: str = "beads_silver.conf") -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        command = ["beads", "-i", str(scan.resolve()), "-c", str(BEADS_SETTINGS / settings), "-o", "spots.txt"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return pd.read_csv(Path(folder, "spots.txt"), sep="\t", index_col=False)


def beads(image: Array, settings: str) -> pd.DataFrame:
    """BEADS expects dark spots."""
    with tempfile.TemporaryDirectory() as folder:
        tifffile.imwrite(Path(folder, "gel.tif"), 65535 - image)
        found = beads_file(Path(folder, "gel.tif"), settings)
    return pd.DataFrame({"x": found["x"], "y": found["y"], "volume": found["vol-bckgnd"]})


def log_watershed(image: Array, sigma: float, threshold: float) -> pd.DataFrame:
    """Laplacian of Gaussian peaks, watershed outlines, and sums above an opened background."""
    signal = ndimage.median_filter(image.astype(float), 3)
    response = -ndimage.gaussian_laplace(signal, 0.8 * sigma)
    peaks = peak_local_max(response, min_distance=max(int(sigma / 2), 1), threshold_abs=threshold * robust_sd(response))
    smooth = ndimage.gaussian_filter(signal, sigma / 2)
    ground = ndimage.uniform_filter(
        ndimage.grey_opening(ndimage.gaussian_filter(signal, sigma), int(12 * sigma)), int(12 * sigma)
    )
    markers = np.zeros(image.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = watershed(-smooth, markers, mask=ndimage.distance_transform_edt(markers == 0) < 3 * sigma)
    volume = np.bincount(labels.ravel(), (signal - ground).ravel(), len(peaks) + 1)[1:]
    return pd.DataFrame({"x": peaks[:, 1], "y": peaks[:, 0], "volume": volume})


def coherent_point_drift(reference: Array, target: Array, tolerance: float) -> pd.DataFrame:
    """pycpd's deformable registration on unit-sized lists, then mutual nearest neighbours."""
    from pycpd import DeformableRegistration

    size = np.ptp(target, axis=0).max()
    registration = DeformableRegistration(X=target / size, Y=reference / size, w=0.3, beta=0.3, tolerance=tolerance)
    moved = registration.register()[0] * size
    forward = KDTree(target).query(moved)[1]
    back = KDTree(moved).query(target)[1]
    mutual = np.flatnonzero(back[forward] == np.arange(len(reference)))
    return pd.DataFrame({"reference": mutual, "target": forward[mutual]})


def elastix(reference: Array, target: Array, xy: Array) -> Array:
    """Affine, then B-spline, on root-compressed images: where ``xy`` of the reference lie on the target."""
    import itk

    fixed, moving = (itk.image_from_array(np.sqrt(image, dtype=np.float32)) for image in (reference, target))
    settings = itk.ParameterObject.New()
    settings.AddParameterMap(settings.GetDefaultParameterMap("affine", 4))
    settings.AddParameterMap(settings.GetDefaultParameterMap("bspline", 4, 64.0))
    with tempfile.TemporaryDirectory() as folder:
        _, transform = itk.elastix_registration_method(fixed, moving, parameter_object=settings, log_to_console=False)
        field = itk.array_from_image(itk.transformix_deformation_field(moving, transform, output_directory=folder))
    return xy + np.stack([ndimage.map_coordinates(field[..., axis], xy.T[::-1], order=1) for axis in (0, 1)], axis=1)


def scipy_fits(patches: Array, name: str, masks: Array) -> Array:
    """The squared residuals of SciPy's trust-region-reflective solver, lent our compiled profile."""
    model = MODELS.load(name)
    residuals = []
    bounds = model_bounds(model, patches.shape[1:])
    free = bounds[0] < bounds[2]

    def misfit(values: Array, x: Array, y: Array, observed: Array, out: Array) -> Array:
        spot = bounds[1].copy()
        spot[free] = values
        peak, ground, x0, y0, form = spot[:5]
        left, right, top, bottom = np.exp(spot[5:])[list(model.sides)]
        dx, dy = x - x0, y - y0
        r = np.sqrt((dx / np.where(dx < 0, left, right)) ** 2 + (dy / np.where(dy < 0, top, bottom)) ** 2 + 1e-18)
        model.profile(r, form, out)
        return ground + peak * out[0] - observed

    for patch, mask in zip(patches, masks, strict=True):
        y, x = np.nonzero(mask)
        observed = patch[mask].astype(float)
        arguments = x, y, (observed - observed.min()) / np.ptp(observed), np.empty((3, len(observed)))
        fit = least_squares(misfit, bounds[1, free], bounds=bounds[::2, free], args=arguments, method="trf")
        residuals.append(2 * fit.cost * np.ptp(observed) ** 2)
    return np.array(residuals)


def point_cloud_spot(radii: Array) -> Array:
    """The published route to one spot: its ellipses sampled at every degree, then cubic triangulation."""
    cos = np.cos(np.radians(np.arange(360)))[:, None]
    sin = np.sin(np.radians(np.arange(360)))[:, None]
    x = cos * np.where(cos < 0, radii[0], radii[1])
    y = sin * np.where(sin < 0, radii[2], radii[3])
    rows, columns = np.indices((56, 56)) - 27.5
    return griddata((x.ravel(), y.ravel()), np.tile(LEVELS, 360), (columns, rows), "cubic", fill_value=0)


def pls_permutation(values: Array) -> None:
    """The fits of one permutation. As in ours, one fit of ten components serves every smaller number, and two folds."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(len(values)) % 2
    for _ in range(5):
        folds = rng.permutation(len(labels)) % 5
        for first, second in zip(*np.triu_indices(5), strict=True):
            held = (folds == first) | (folds == second)
            PLSRegression(10).fit(values[~held], labels[~held]).transform(values[held])


def cut_spots(image: Array, truth: pd.DataFrame) -> list[Array]:
    corners = (truth[["y", "x"]] - 11).astype(int).to_numpy()
    return [image[y : y + 22, x : x + 22].reshape(-1, 1).astype(np.float32) for y, x in corners]


def k_means(patches: list[Array]) -> None:
    for patch in patches:
        KMeans(2, random_state=0).fit(patch)
