"""No footprint is exact, so a part of each spot's change is read in the spots that it overlaps."""

import numpy as np
from scipy import sparse

from spotcore.core.arrays import Array

# Footprints with the correlation r leak about LEAK r^OVERLAP_POWER / (1 - r^2), as measured on grafted studies.
LEAK = 0.15
OVERLAP_POWER = 0.6
TRAIN_ODDS = 0.02  # that two neighbours change together of themselves
LEAST_OVERLAP = 0.01  # the correlation of two footprints below which nothing leaks


def possible_leaks(footprints: sparse.csr_array) -> sparse.coo_array:
    """Spots x spots: the likely size, in the row's amount, of an error of 1 in the column's amount."""
    products = (footprints @ footprints.T).tocoo()
    sizes = np.sqrt(products.diagonal()) + 1e-30
    rows, columns = products.coords
    overlap = np.minimum(products.data / (sizes[rows] * sizes[columns]), 0.95)
    leaks = LEAK * overlap**OVERLAP_POWER / (1 - overlap**2) * sizes[columns] / sizes[rows]
    wanted = (rows != columns) & (overlap > LEAST_OVERLAP)
    return sparse.coo_array((leaks[wanted], (rows[wanted], columns[wanted])), products.shape)


def without_leaks(amounts: Array, leaks: sparse.coo_array) -> tuple[Array, sparse.coo_array]:
    """Take out of each spot what follows a neighbour from gel to gel, as far as a leak can explain it.

    Parameters
    ----------
    amounts : ndarray, shape (spots, gels)
        NaN off the gel.
    leaks : sparse array
        From `possible_leaks`.

    Returns
    -------
    amounts : ndarray
    leaks : sparse array
        What may remain of each.
    """
    rows, columns = leaks.coords
    known = np.ma.masked_invalid(amounts)
    departures = (known - known.mean(axis=1, keepdims=True)).filled(0)
    gels = np.maximum(np.isfinite(amounts).sum(axis=1), 2)
    squares = (departures**2).sum(axis=1) + 1e-30
    slopes = np.einsum("pg,pg->p", departures[rows], departures[columns]) / squares[columns]
    own_squares = np.maximum(squares[rows] - slopes**2 * squares[columns], 1e-30)
    slope_variance = own_squares / np.maximum(gels[rows] - 2, 0.1) / squares[columns]

    # Members of a train may change together of themselves. A slope that no leak could give is left alone.
    total = leaks.data**2 + slope_variance
    is_leak = 1 / (1 + TRAIN_ODDS * np.exp(np.minimum(slopes**2 / (2 * total), 50)))
    trust = leaks.data**2 / total
    found = sparse.coo_array((is_leak * trust * slopes, leaks.coords), leaks.shape).tocsr()
    # Means stay: an uncertain slope, times a large neighbour's whole amount, can be more than the spot.
    corrected = amounts - found @ departures
    remaining = leaks.data * np.sqrt(1 - is_leak * trust)
    return corrected, sparse.coo_array((remaining, leaks.coords), leaks.shape)
