import os

import pytest
from liefit.backend import forking


@pytest.fixture(params=[1, 2], autouse=True)
def cores(request, monkeypatch):
    monkeypatch.setattr(forking, "thread_count", lambda: request.param)


def test_the_files_are_there_after_the_block_and_written_once(tmp_path):
    def write():
        with (tmp_path / "log").open("a") as file:
            file.write("drawn")

    with forking.meanwhile(write):
        pass
    assert (tmp_path / "log").read_text() == "drawn"


def test_an_error_in_writing_is_raised_here(tmp_path):
    with pytest.raises(FileNotFoundError), forking.meanwhile((tmp_path / "no/such").touch):
        pass


def test_a_fork_that_is_killed_loses_nothing(tmp_path):
    parent = os.getpid()

    def write():
        if os.getpid() != parent:
            os.kill(os.getpid(), 9)
        (tmp_path / "drawn").touch()

    with forking.meanwhile(write):
        pass
    assert (tmp_path / "drawn").exists()
