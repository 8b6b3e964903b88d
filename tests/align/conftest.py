import pytest
from liefit import Aligner
from liefit_workflow.data.leaves import leaves


@pytest.fixture(scope="session")
def drawn():
    """Eight leaves, and their true landmarks."""
    return leaves(8, seed=5)


@pytest.fixture(scope="session")
def aligner(drawn):
    return Aligner().fit(drawn[0][:6])
