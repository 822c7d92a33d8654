from spotcore_nearest import NearestMatcher

from spotcore.conformance import check_matcher


def test_it_is_a_matcher():
    check_matcher(NearestMatcher())
