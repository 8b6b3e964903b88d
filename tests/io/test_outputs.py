"""A command's files all appear or none does, whatever went wrong before and on any system."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from liefit.io import storage, temporary
from liefit.io.outputs import LEDGER, Outputs

WRITER = """
import sys
from pathlib import Path
from liefit.io import storage
from liefit.io.outputs import Outputs

out = Path(sys.argv[1])
with Outputs(out, []).staged() as staged, storage.atomic_folder(out / "b") as folder:
    with storage.atomic(out / "c.csv") as file:
        for path in (staged / "a.csv", folder / "b.csv", file):
            path.write_text("half")
        print("writing", flush=True)
        input()
"""


def write(folder, files, inputs=(), overwrite=False):
    with Outputs(folder, inputs, overwrite).staged(["*.csv"]) as staged:
        for name, text in files.items():
            storage.write_text(staged / name, text)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.name != LEDGER)
    return {p.relative_to(folder).as_posix(): p.is_dir() or p.read_text() for p in paths}


def hold_open(monkeypatch, held):
    """As on Windows, where a file that Excel has open cannot be moved, replaced or deleted."""

    def refusing(function):
        def call(*paths, **options):
            if held in map(Path, paths):
                raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))
            return function(*paths, **options)

        return call

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


@pytest.mark.parametrize("damage", [b'{"a.csv": ["3f', b"", b"\xff\0", b"[]", b'{"a.csv": 1}'])
def test_a_damaged_ledger_is_named_and_overwrite_mends_it(tmp_path, damage):
    write(tmp_path, {"a.csv": "first", "b.csv": "first"})
    (tmp_path / LEDGER).write_bytes(damage)
    with pytest.raises(ValueError, match=r"liefit-written\.json, is damaged.*--overwrite"):
        write(tmp_path, {"a.csv": "second"})
    assert contents(tmp_path) == {"a.csv": "first", "b.csv": "first"}
    write(tmp_path, {"a.csv": "second"}, overwrite=True)
    write(tmp_path, {"a.csv": "third"})
    assert contents(tmp_path) == {"a.csv": "third", "b.csv": "first"}


def test_the_next_run_deletes_what_a_killed_run_left_and_nothing_else(tmp_path):
    mine = {".partial-download": "mine", ".partial-20260101.csv": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    line = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "writing\n"
        write(tmp_path, {"d.csv": "first"})
        assert list(contents(tmp_path).values()).count("half") == 3
        run.kill()
    write(tmp_path, {"d.csv": "second"})
    assert contents(tmp_path) == mine | {"d.csv": "second"}


def test_what_another_machine_is_writing_is_left_for_a_week(tmp_path, monkeypatch):
    monkeypatch.setattr(temporary, "MACHINE", "00000000")
    (theirs := tmp_path / ".partial-ffffffff-999999999-0123abcd").mkdir()
    write(tmp_path, {})
    assert theirs.exists()
    os.utime(theirs, (0, 0))
    write(tmp_path, {})
    assert not theirs.exists()


def test_results_are_never_made_in_a_folder_that_only_its_owner_may_read(tmp_path, monkeypatch):
    """On Windows that mode sets permissions which files inherit, and keep when they are moved."""
    modes = []
    mkdir = os.mkdir

    def recording(path, mode=0o777):
        modes.append(mode)
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", recording)
    write(tmp_path / "a", {"sub/a.csv": "first"})
    with storage.atomic_folder(tmp_path / "b"):
        pass
    assert set(modes) == {0o777}


@pytest.mark.parametrize("held", ["a.csv", "stale.csv", "z.csv"])
def test_a_file_that_is_open_in_excel_is_named_and_nothing_changes(tmp_path, monkeypatch, held):
    before = {"a.csv": "first", "stale.csv": "first", "z.csv": "first"}
    write(tmp_path, before)
    with monkeypatch.context() as patch:
        hold_open(patch, tmp_path / held)
        for text in ("second", "third"):
            with pytest.raises(OSError, match=f"{held}: it is open in another program"):
                write(tmp_path, {"a.csv": text, "new/b.csv": text, "z.csv": text})
        with pytest.raises(OSError, match=f"{held}: it is open in another program"):
            storage.write_text(tmp_path / held, "second")
    assert contents(tmp_path) == before
    write(tmp_path, {"a.csv": "last", "z.csv": "last"})
    assert contents(tmp_path) == {"a.csv": "last", "z.csv": "last"}


def test_a_failed_run_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), Outputs(tmp_path / "a/b", []).staged():
        raise ZeroDivisionError
    assert contents(tmp_path) == {}


def test_a_drive_that_numbers_every_file_0_still_tells_inputs_from_results(tmp_path, monkeypatch):
    stat = os.stat

    def unnumbered(*arguments, **options):
        status = stat(*arguments, **options)
        return os.stat_result((status.st_mode, 0, *status[2:]))

    (source := tmp_path / "input.csv").write_text("mine")
    monkeypatch.setattr(os, "stat", unnumbered)
    write(tmp_path, {"a.csv": "first", "stale.csv": "first"}, [source])
    write(tmp_path, {"a.csv": "second"}, [source])
    with pytest.raises(ValueError, match="is an input"):
        write(tmp_path, {"input.csv": "second"}, [source], overwrite=True)
    assert contents(tmp_path) == {"input.csv": "mine", "a.csv": "second"}
