import pytest

from spotcore.core.errors import InputError, PluginError
from spotcore.core.plugins import Registry


@pytest.fixture
def registry(tmp_path, monkeypatch):
    info = tmp_path / "extra-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[spotcore.things]\ngood = fractions:Fraction\nbroken = absent:Thing\n")
    monkeypatch.syspath_prepend(tmp_path)
    return Registry("things")


def test_a_broken_plugin_is_named_and_stops_nothing(registry, caplog):
    assert list(registry.working) == ["good"]
    assert "broken" in caplog.text


def test_options_reach_the_plugin(registry):
    assert registry.load("good", numerator=3) == 3
    with pytest.raises(InputError, match="no option 'colour'"):
        registry.load("good", colour=1)


def test_an_unknown_name_lists_the_choices(registry):
    with pytest.raises(PluginError, match="broken, good"):
        registry.load("other")
