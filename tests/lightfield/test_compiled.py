import logging
import threading

import numba
import numpy as np
import pytest
import threadpoolctl

from lightfield import compiled


def count_visits(start, stop, visits):
    for i in range(start, stop):
        visits[i] += 1


@pytest.mark.parametrize("count", [0, 1, 2, 7, 1000])
def test_bands_cover_the_range_once(count):
    visits = np.zeros(count, int)
    compiled.in_bands(count_visits, count, visits)
    assert visits.tolist() == [1] * count


def test_an_error_in_a_band_reaches_the_caller():
    with pytest.raises(IndexError):
        compiled.in_bands(count_visits, 100, np.zeros(99, int))


def test_one_thread_means_the_callers_own(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    threads = set()
    compiled.in_bands(lambda start, stop: threads.add(threading.current_thread()), 50)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("decorator", [compiled.kernel, compiled.inner_kernel])
def test_a_kernel_with_nowhere_to_cache_still_runs_and_says_why_it_waits(
    decorator, caplog, monkeypatch
):
    monkeypatch.setattr(compiled._CompileNotice, "said", False)
    namespace = {"__name__": "lightfield.nowhere"}
    exec("def is_nan(value): return value != value", namespace)
    is_nan = decorator(namespace["is_nan"])

    with caplog.at_level(logging.INFO, "lightfield"):
        assert is_nan(np.nan)
        assert not is_nan(1)

    assert caplog.text.count("Compiling") == 1


def test_read_only_shares_memory_and_leaves_the_original_writable():
    array = np.zeros(3)
    view = compiled.read_only(array)
    array[0] = 1
    assert view[0] == 1
    assert not view.flags.writeable


@pytest.mark.parametrize("shape", [(1,), (3, 5), (100, 1001)])
def test_aligned_arrays_start_on_a_cache_line(shape):
    array = compiled.aligned(shape)
    assert (array.shape, array.dtype, array.ctypes.data % 64) == (shape, np.float32, 0)


def test_overlapping_blas_limits_end_with_the_last():
    def threads():
        pools = threadpoolctl.threadpool_info()
        return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}

    first, second = compiled.one_blas_thread(), compiled.one_blas_thread()
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before
