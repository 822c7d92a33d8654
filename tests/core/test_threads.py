import pytest
from threadpoolctl import threadpool_info

from spotcore.core.errors import InputError
from spotcore.core.threads import in_parallel, serial_blas, thread_count


def test_nested_work_keeps_its_order_and_does_not_deadlock(monkeypatch):
    monkeypatch.setenv("SPOTCORE_THREADS", "2")
    sums = in_parallel(lambda count: sum(in_parallel(abs, range(count))), range(30))
    assert list(sums) == [count * (count - 1) // 2 for count in range(30)]


def test_blas_is_serial_until_the_last_caller_leaves():
    with serial_blas:
        with serial_blas:
            pass
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}


def test_a_bad_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("SPOTCORE_THREADS", "many")
    with pytest.raises(InputError, match="SPOTCORE_THREADS"):
        thread_count()
