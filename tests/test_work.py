import numpy  # noqa: F401  It loads the library.
from threadpoolctl import threadpool_info, threadpool_limits

from ceda_core import work


def blas_threads(_=None):
    own = [each for each in threadpool_info() if "numpy" in each["filepath"]]
    return {each["num_threads"] for each in own}


def test_linear_algebra_keeps_to_one_thread_and_gets_its_own_back():
    with threadpool_limits(2):
        before = blas_threads()
        with work.remembering():
            assert all(each <= {1} for each in work.in_threads(blas_threads, range(4)))
            assert blas_threads() <= {1}
        assert blas_threads() == before
