import os
import struct
import zlib

import msgspec
import pytest

import streammetrics as sm


def test_the_documented_layout():
    data = sm.MAE().update([1, 2], [2, 4]).to_bytes()
    assert struct.unpack("<8sIQQ", data[:28]) == (b"\x89SMSTATE", 1, len(data) - 32, 0)
    assert data[-4:] == struct.pack("<I", zlib.crc32(data[:-4]))
    assert msgspec.msgpack.decode(data[28:-4]) == [
        ["mae", {"nan_policy": "raise"}],
        [[2, 0, 0, 2, 0], [[1074, b"\x03"]]],
    ]


def test_metadata_is_no_part_of_the_state(tmp_path):
    path, mae = tmp_path / "state.sm", sm.MAE().update(1, 2)
    mae.save(path, metadata={"offset": 17})
    assert sm.load_metadata(path) == {"offset": 17}
    assert sm.load(path).to_bytes() == mae.to_bytes()
    with pytest.raises(sm.StateError, match="metadata"):
        mae.save(path, metadata={"offset": object()})
    assert sm.load_metadata(path) == {"offset": 17}


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "state.sm"
    sm.MAE().save(path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*state\.sm"):
        sm.MAE().update(1, 2).save(path)
    assert (sm.load(path), list(tmp_path.iterdir())) == (sm.MAE(), [path])


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "state.sm", tmp_path / "latest.sm"
    target.touch(0o600)
    link.symlink_to(target)
    sm.MAE().save(link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert sm.load(target) == sm.MAE()
