import numpy as np
import pytest

from spotcore.core.errors import FormatError
from spotcore.core.versioned import Format


@pytest.mark.parametrize("kind", ["json", "arrays"])
def test_reads_its_own_and_refuses_the_rest(tmp_path, kind):
    path = tmp_path / "stored"

    def read(name, version):
        return getattr(Format(name, version), f"read_{kind}")(path)

    getattr(Format("thing", 2), f"write_{kind}")(path, {"values": [1, 2]})
    assert list(read("thing", 3)["values"]) == [1, 2]
    with pytest.raises(FormatError, match="thing format 2 is newer"):
        read("thing", 1)
    with pytest.raises(FormatError, match="something else"):
        read("other", 2)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(FormatError, match="not a readable"):
        read("thing", 2)


def test_never_unpickles(tmp_path):
    np.savez(tmp_path / "p.npz", format="thing", format_version=1, values=np.array([{}], object))
    with pytest.raises(FormatError):
        Format("thing", 1).read_arrays(tmp_path / "p.npz")
