import os
import subprocess
import sys


def test_a_blas_without_threads_does_not_limit_liefit():
    """cvxpy loads one, for its solver SCS."""
    code = """
import importlib
from liefit.backend import threads
alone = threads.thread_count()
import cvxpy
print(alone, importlib.reload(threads).thread_count())
"""
    limits = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | limits)
    alone, with_cvxpy = printed.split()
    assert with_cvxpy == alone
