"""The calls that only macOS has, against a fake C library. `test_real_mac.py` has the real one."""

import ctypes
import errno
import fcntl
import os
import shutil
import stat
from types import SimpleNamespace
from unittest import mock

import pytest

from reconcile.changes.workspaces import attachments
from reconcile.system import macos


class AttrList(ctypes.Structure):
    _fields_ = (
        ("bitmapcount", ctypes.c_ushort),
        ("reserved", ctypes.c_uint16),
        ("commonattr", ctypes.c_uint32),
        ("other_groups", ctypes.c_uint32 * 4),
    )


class Timespec(ctypes.Structure):
    _fields_ = (("seconds", ctypes.c_long), ("nanoseconds", ctypes.c_long))


def clonefile(source, target, _flags):
    if os.path.lexists(target):
        return -1
    shutil.copyfile(source, target)
    return 0


@pytest.fixture
def libc(monkeypatch):
    fake = mock.Mock(spec=["clonefile", "fcopyfile", "fsetattrlist"])
    fake.clonefile.side_effect = clonefile
    monkeypatch.setattr(macos, "_libc", fake)
    return fake


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / "사진.jpg"
    path.write_bytes(b"pixels")
    return path


def test_a_clone_is_made_only_under_a_free_name(libc, photo, tmp_path):
    assert macos.clone_file(str(photo), tmp_path / "clone")
    assert (tmp_path / "clone").read_bytes() == b"pixels"
    assert not macos.clone_file(str(photo), tmp_path / "clone")


@pytest.mark.parametrize("flag", [stat.UF_IMMUTABLE, stat.SF_APPEND, 0x40000000])
def test_a_locked_or_evicted_file_is_not_cloned(libc, photo, tmp_path, flag):
    with mock.patch.object(os, "stat", return_value=SimpleNamespace(st_flags=flag)):
        assert not macos.clone_file(str(photo), tmp_path / "clone")
    libc.clonefile.assert_not_called()


def test_no_attachment_is_left_out_where_macos_can_clone(libc, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "clone_file", macos.clone_file)
    files = {photo.name: (0.0, photo.stat().st_size)}
    vault = SimpleNamespace(cache=tmp_path / "cache")
    no_room = SimpleNamespace(attachment_mb=0, vault=vault, location_of=lambda _: str(photo))
    assert attachments.to_leave_out(files, no_room) == set()
    assert os.listdir(tmp_path / "cache") == []

    libc.clonefile.side_effect = [-1]
    assert attachments.to_leave_out(files, no_room) == {photo.name}


@pytest.mark.parametrize(
    ("created_at", "expected"),
    [(1_500_000_000.25, (1_500_000_000, 250_000_000)), (-0.25, (-1, 750_000_000))],
)
def test_the_creation_time_is_set_even_if_the_tags_are_refused(libc, photo, created_at, expected):
    libc.fcopyfile.return_value = -1
    with mock.patch.object(os, "fstat", return_value=SimpleNamespace(st_birthtime=created_at)):
        macos.copy_attributes(photo, 77)
    # The attributes alone: with COPYFILE_STAT, an edit would keep its old time.
    libc.fcopyfile.assert_called_once_with(mock.ANY, 77, None, 4)

    descriptor, which, values, size, _options = libc.fsetattrlist.call_args.args
    assert descriptor == 77
    assert which == bytes(AttrList(bitmapcount=5, commonattr=0x200))
    assert values == bytes(Timespec(*expected))
    assert size.value == ctypes.sizeof(Timespec)


def test_a_disk_may_refuse_the_full_flush(photo):
    refusal = OSError(errno.ENOTSUP, "Operation not supported")
    with mock.patch.object(fcntl, "fcntl", side_effect=refusal) as call:
        macos.flush_drive(photo)
    file, command = call.call_args.args
    assert file.name == str(photo)
    assert command == 51
