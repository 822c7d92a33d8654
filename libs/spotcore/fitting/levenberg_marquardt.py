"""The Levenberg-Marquardt search: accepting a step, damping, and stopping.

A kernel that is handed another kernel misses numba's cache, so the search does not call the model. The model's own
kernel drives it::

    search = new_search(size, SCHEDULE)
    while True:
        ...  # fill search.trial with the normal equations at the trial parameters
        if accept_trial(search):
            ...  # the trial parameters are now the best
        if not propose_step(search, most_trials):
            break
        ...  # the next trial is the best plus search.step, within the model's bounds

Normal equations are laid out as `spotcore.fitting.cholesky` describes. The cost is chi-squared.
"""

from typing import NamedTuple

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.fitting.cholesky import damped_step

DAMPING, COST, TRIALS = range(3)  # the cells of `Search.progress`


class Schedule(NamedTuple):
    """How one kind of fit damps its steps, and when it stops.

    Attributes
    ----------
    first_damping : float
        The share by which the diagonal of the normal equations is raised at the start.
    easing, stiffening : float
        Factors on the damping after a trial that is accepted, and after one that is refused.
    least_retry_damping : float
        The least damping after a refusal, so that a long run of successes is undone at once.
    settled_fall, settled_share : float
        The search ends when a step promises to lower the cost by no more than ``settled_fall`` plus
        ``settled_share`` of the cost.
    accepts_all : bool
        Accept a trial even if its cost is higher: for fits whose weights change, so that costs cannot be compared.
    """

    first_damping: float
    easing: float
    stiffening: float
    least_retry_damping: float
    settled_fall: float
    settled_share: float = 0.0
    accepts_all: bool = False


# Every step is taken in full. None promises a negative fall, so the caller decides when the fit has settled.
GAUSS_NEWTON = Schedule(
    first_damping=0.0, easing=1.0, stiffening=1.0, least_retry_damping=0.0, settled_fall=-1.0, accepts_all=True
)


class Search(NamedTuple):
    """The state of a search over ``size`` parameters.

    Attributes
    ----------
    schedule : Schedule
    trial : ndarray, shape (size + 1, size + 1)
        The normal equations at the trial parameters, which the caller fills in.
    best : ndarray, shape (size + 1, size + 1)
        Those of the last accepted trial.
    lower : ndarray, shape (size + 1, size + 1)
        Room for their Cholesky factor.
    step : ndarray, shape (size,)
        The proposed change to the best parameters.
    progress : ndarray, shape (3,)
        The damping, the best cost and the number of trials, at ``DAMPING``, ``COST`` and ``TRIALS``.
    """

    schedule: Schedule
    trial: Array
    best: Array
    lower: Array
    step: Array
    progress: Array


@kernel
def new_search(size: int, schedule: Schedule) -> Search:
    """A search over ``size`` parameters, ready for its first trial."""
    shape = (size + 1, size + 1)
    trial = np.empty(shape)
    best = trial if schedule.accepts_all else np.empty(shape)  # with nothing to go back to, nothing is copied
    search = Search(schedule, trial, best, np.empty(shape), np.empty(size), np.empty(3))
    restart(search)
    return search


@kernel
def restart(search: Search) -> None:
    """Make a search ready for another fit of as many parameters."""
    search.progress[DAMPING] = search.schedule.first_damping
    search.progress[COST] = np.inf
    search.progress[TRIALS] = 0


@kernel
def accept_trial(search: Search) -> bool:
    """Judge ``search.trial`` and adjust the damping. Return whether it is the new best, as the first always is."""
    schedule = search.schedule
    progress = search.progress
    trial = search.trial
    best = search.best
    progress[TRIALS] += 1
    if not (schedule.accepts_all or progress[TRIALS] == 1 or trial[-1, -1] < progress[COST]):
        progress[DAMPING] = max(schedule.stiffening * progress[DAMPING], schedule.least_retry_damping)
        return False
    progress[DAMPING] *= schedule.easing
    progress[COST] = trial[-1, -1]
    if not schedule.accepts_all:
        for row in range(len(trial)):
            for column in range(row + 1):
                best[row, column] = trial[row, column]
    return True


@kernel
def propose_step(search: Search, most_trials: int) -> bool:
    """Fill in ``search.step``. Return False if it is not worth trying, or if ``most_trials`` have been made."""
    if search.progress[TRIALS] >= most_trials:
        return False
    promised_fall = damped_step(search.best, search.progress[DAMPING], search.lower, search.step)
    return bool(promised_fall > search.schedule.settled_fall + search.schedule.settled_share * search.progress[COST])
