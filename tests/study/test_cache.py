import time

import numpy as np

from helpers import simulated_gel
from spotcore.gels.align import find_pattern
from spotcore.gels.prepare.gel import prepare
from spotcore.scans.scan import as_scan
from spotcore.study import cache


def test_what_memory_cannot_hold_comes_back_from_a_file_that_starts_over_once_idle(monkeypatch):
    patterns = [find_pattern(prepare(as_scan(simulated_gel(seed).image))) for seed in range(3)]
    monkeypatch.setattr(cache, "PIXELS_IN_MEMORY", 0)
    store = cache.GelCache(idle_seconds=0.3)
    for name, pattern in zip("ab", patterns, strict=False):
        store.put(name, pattern, needed=False)
    np.testing.assert_array_equal(store.get("b").detail, patterns[1].detail)
    time.sleep(0.4)
    store.put("c", patterns[2], needed=False)
    assert store.get("a") is store.get("b") is None
    np.testing.assert_array_equal(store.get("c").detail, patterns[2].detail)
