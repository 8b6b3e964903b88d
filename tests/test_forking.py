import os
import signal
import subprocess
import sys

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


def test_a_block_that_fails_does_not_wait_for_the_fork():
    with pytest.raises(ZeroDivisionError), forking.meanwhile(signal.pause):
        raise ZeroDivisionError


def test_a_fork_does_not_outlive_a_kill():
    """It would go on to write over the files of the next run."""
    code = """
import os, time
from liefit.backend import forking
forking.thread_count = lambda: 2
begun, say = os.pipe()
def write():
    os.write(say, b".")
    time.sleep(10)
    print("written", flush=True)
with forking.meanwhile(write):
    os.read(begun, 1)
    os.kill(os.getpid(), 9)
"""
    if sys.platform != "linux":
        pytest.skip("there is no fork")
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (ended.returncode, ended.stdout) == (-9, b"")
