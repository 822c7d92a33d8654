"""What each kind of plugin must do. Call the function for yours from a test; it raises AssertionError."""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_equal

from spotcore.arrays.layout import Layout
from spotcore.arrays.segmenters import Segmenter
from spotcore.arrays.slide import measure_slide
from spotcore.autoencoder.backends import Backend
from spotcore.autoencoder.scaling import to_network
from spotcore.core.arrays import Array
from spotcore.core.output import Location
from spotcore.gels.detect.spots import find_spots
from spotcore.matching.match import Matcher
from spotcore.rpc.service import Service, method_name
from spotcore.scans.scan import as_scan
from spotcore.scans.stored import ScanReader, StoredImage
from spotcore.spots.detectors import Detector
from spotcore.spots.measurers import Measurer
from spotcore.spots.models.profiles import SpotModel
from spotcore.stats.classification import Classifier, fold_by_fold
from spotcore.synth.patches import make_patches
from spotcore.synth.slide import SlidePlan, make_slide

# The test inputs are easy, and these bars low: they catch a broken plugin, and do not rank working ones.
FEWEST_RIGHT_PAIRS = 135  # of 150
LEAST_CORRELATION = 0.95  # of measured with true signal
VOLUME_TOLERANCE = 0.25  # relative; an outline leaves out a spot's skirt
SLOPE_TOLERANCE = 2e-3  # covers the error of a finite difference
LEAST_ACCURACY = 0.85  # held out


def check_matcher(matcher: Matcher) -> None:
    """Check that a matcher pairs 150 shuffled spots one to one, and copes with three."""
    rng = np.random.default_rng(0)
    reference = rng.uniform(0, 1000, (150, 2))
    order = rng.permutation(150)
    target = (reference + rng.normal(0, 0.3, reference.shape))[order]
    first, second, probability = _repeatable_result(matcher.match, reference, target)
    _expect(len(set(first)) == len(set(second)) == len(first) == len(probability), "a spot is in at most one pair")
    _expect(((probability >= 0) & (probability <= 1)).all(), "probabilities lie from 0 to 1")
    _expect((order[second] == first).sum() >= FEWEST_RIGHT_PAIRS, "nine in ten spots that have hardly moved are paired")
    _expect(len(matcher.match(reference[:3], target[:4])[0]) <= 3, "it copes with three spots")


def check_segmenter(segmenter: Segmenter) -> None:
    """Check that a segmenter measures every feature of a clean simulated slide, in line with the truth."""
    slide = make_slide(SlidePlan(spots=(10, 10), snr_db=25, shape="round", blank_share=0.1))
    signal = _repeatable_result(
        lambda image: (
            measure_slide(image, Layout.unnamed(1, 10, 10), segmenter=segmenter).features["signal"].to_numpy()
        ),
        slide.images[0],
    )
    _expect(np.isfinite(signal).all(), "every feature is measured, blanks too")
    _expect(
        np.corrcoef(signal, slide.truth["signal"])[0, 1] > LEAST_CORRELATION,
        "the signal of clear spots follows the truth",
    )


def check_measurer(measurer: Measurer) -> None:
    """Check that a measurer gives the volumes of 20 lone Gaussian spots within 25%."""
    image, peaks = _lone_spots()
    volumes = _repeatable_result(
        lambda pixels: np.sort(find_spots(as_scan(pixels), measurer=measurer).spots["volume"]), image
    )
    assert_allclose(volumes, 18 * np.pi * peaks, rtol=VOLUME_TOLERANCE, err_msg="volumes of lone spots")


def check_detector(detector: Detector) -> None:
    """Check that a detector finds each of 20 lone Gaussian spots once, and no other."""
    image, peaks = _lone_spots()
    found = _repeatable_result(
        lambda pixels: np.sort(find_spots(as_scan(pixels), detector=detector).spots["peak"]), image
    )
    _expect(len(found) == len(peaks), "it finds each lone spot once")
    assert_allclose(found, peaks, rtol=VOLUME_TOLERANCE, err_msg="heights of lone spots")


def _lone_spots() -> tuple[Array, Array]:
    """An image of spots with a sigma of 3 px, and their rising peaks."""
    y, x = np.indices((120, 160))
    image = np.random.default_rng(0).normal(1000, 5, x.shape)
    peaks = 200.0 + 50 * np.arange(20)
    for spot, peak in enumerate(peaks):
        row, column = divmod(spot, 5)
        image += peak * np.exp(-((x - 20 - 30 * column) ** 2 + (y - 20 - 27 * row) ** 2) / 18)
    return image, peaks


def check_spot_model(model: SpotModel) -> None:
    """Check that a spot model's profile is compiled, falls from 1 to 0, and gives its true slopes."""

    def profile(radii: Array, form: float) -> Array:
        rows = np.empty((3, len(radii)))
        model.profile(radii, form, rows)
        return rows

    radii = np.linspace(0.013, 6, 200)
    form = model.form[1]
    step = 1e-6
    _expect(model.form[0] <= form <= model.form[2] and hasattr(model.profile, "py_func"), "it is compiled, and bounded")
    assert_allclose(profile(np.array([0.0, 50.0]), form)[0], [1, 0], atol=0.02, err_msg="1 at the centre, 0 far away")
    height, by_radius, by_form = profile(radii, form)
    assert_allclose(
        (profile(radii + step, form)[0] - height) / step, by_radius, atol=SLOPE_TOLERANCE, err_msg="slope by radius"
    )
    if model.form[0] < model.form[2]:
        assert_allclose(
            (profile(radii, form + step)[0] - height) / step, by_form, atol=SLOPE_TOLERANCE, err_msg="slope by form"
        )


def check_classifier(classifier: Classifier) -> None:
    """Check that a classifier tells three clear classes apart despite a gap, with a model of plain arrays."""
    rng = np.random.default_rng(0)
    labels = np.arange(45) % 3
    values = rng.normal(size=(45, 6)) + 5 * np.eye(3, 6)[labels]
    folds = np.arange(45) // 15
    values[0, 5] = np.nan
    model = _repeatable_result(
        lambda values, labels, folds: classifier.fit(values, labels, folds, 3), values, labels, folds
    )
    _expect(all(np.asarray(array).dtype.kind in "biufU" for array in model.values()), "the model is plain arrays")
    assert_allclose(
        classifier.predict(model, values[:1]),
        classifier.predict(model, values)[:1],
        atol=1e-9,
        err_msg="a sample's scores do not depend on the others",
    )
    scores = fold_by_fold(classifier, values, labels[None], folds[None], 3)
    _expect((scores[0].argmax(axis=1) == labels).mean() > LEAST_ACCURACY, "clearly different classes are told apart")
    _expect(classifier.permutations >= 0 and classifier.repeats >= 1, "it says how often it is to be run")
    if held_out := getattr(classifier, "held_out", None):
        assert_allclose(
            held_out(values, labels[None], folds[None], 3), scores, atol=1e-3, err_msg="held_out is fit and predict"
        )


def check_scan_reader(reader: ScanReader, example: Location) -> None:
    """Check that a reader knows and reads ``example``, a file of its format, and leaves other files alone."""
    path = Path(example)
    _expect(reader.accepts(path.read_bytes()[:512]), "it knows its own format")
    _expect(not any(map(reader.accepts, (b"", b"file,group\n", bytes(512)))), "it leaves other files alone")
    read = reader.read(path)
    for image in [read] if isinstance(read, StoredImage) else read:
        _expect(image.values.shape == reader.shape(path), "the header gives the rows and columns of the pixels")
        _expect(image.values.dtype.kind in "iuf" and image.bits > 1, "pixels are numbers of a stated depth")


def check_inference_backend(backend: Backend) -> None:
    """Check that a back end's outputs have the right shapes, and that its two methods agree."""
    inputs = to_network(make_patches(0, range(40)).inputs)[0]
    spots, parameters = _repeatable_result(backend.reconstruct, inputs)
    _expect(spots.shape == inputs.shape and parameters.shape == (40, 3), "its outputs have the documented shapes")
    _expect(np.isfinite(spots).all() and np.isfinite(parameters).all(), "its outputs are numbers")
    assert_allclose(backend.predict(inputs[:3]), parameters[:3], atol=1e-3, err_msg="the head alone, on fewer patches")


def check_service(service: Service) -> None:
    """Check that a service has a method for each RPC, which takes the request's fields, and is ready once warm."""
    for method in service.descriptor.methods:
        handler: Any = getattr(service, method_name(method.name), None)
        _expect(handler, f"it has a method for {method.name}")
        parameters = list(inspect.signature(handler).parameters.values())[1:]
        named = {parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD}
        takes_any = len(named) < len(parameters)
        fields = {"requests"} if method.client_streaming else set(method.input_type.fields_by_name)
        fits = named == fields or (takes_any and named < fields and not method.client_streaming)
        _expect(fits, f"{method.name} takes the fields of its request")
    service.warm()
    _expect(service.is_ready(), "it is ready once warm")


def _repeatable_result(work: Callable[..., Any], *inputs: Array) -> Any:
    """The result, which must be the same from two threads at once, and leave the inputs as they were."""
    before = [array.copy() for array in inputs]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: work(*inputs), range(2))
    assert_equal(first, second, "the same input gives the same result")
    assert_equal(list(inputs), before, "inputs are not changed")
    return first


def _expect(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(f"Expected that {rule}.")
