import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from spotcore.fitting.levenberg_marquardt import (
    COST,
    GAUSS_NEWTON,
    TRIALS,
    Schedule,
    accept_trial,
    new_search,
    propose_step,
)

CAREFUL = Schedule(first_damping=0.01, easing=0.2, stiffening=6.0, least_retry_damping=1e-3, settled_fall=1e-14)
TIMES = np.linspace(0, 4, 30)
OBSERVED = 3 * np.exp(-1.3 * TIMES) + np.random.default_rng(0).normal(0, 0.05, 30)


def residuals(parameters):
    return OBSERVED - parameters[0] * np.exp(-parameters[1] * TIMES)


def fit_decay(schedule, start, most_trials):
    search = new_search(2, schedule)
    trial = np.array(start, float)
    accepted_costs = []
    while True:
        decay = np.exp(-trial[1] * TIMES)
        columns = np.c_[decay, -trial[0] * TIMES * decay, residuals(trial)]
        search.trial[:] = columns.T @ columns
        if accept_trial(search):
            best = trial
            accepted_costs.append(search.progress[COST])
        if not propose_step(search, most_trials):
            return best, accepted_costs, search.progress[TRIALS]
        trial = best + search.step


def test_from_a_poor_start_it_refuses_steps_uphill_and_ends_where_scipy_does():
    best, costs, trials = fit_decay(CAREFUL, [1, 8], 100)
    assert_allclose(best, least_squares(residuals, [3, 1]).x, rtol=1e-5)
    assert (np.diff(costs) < 0).all()
    assert len(costs) < trials < 100


def test_gauss_newton_takes_every_step_until_the_trials_run_out():
    _, costs, trials = fit_decay(GAUSS_NEWTON, [1, 3], 3)
    assert costs[1] > costs[0]
    assert len(costs) == trials == 3
