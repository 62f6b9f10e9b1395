import stat

import pytest

from numeric.files import WriteError, replacing, write_atomically


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "report.tex"
    write_atomically(path, "γ")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert path.read_text(encoding="utf-8") == "γ"
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "file", tmp_path / "link"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_errors_name_the_path_and_the_cause(tmp_path):
    with pytest.raises(WriteError, match=r"out\.tex: its folder does not exist"):
        write_atomically(tmp_path / "missing" / "out.tex", "")
    with pytest.raises(WriteError, match="not a regular file"):
        write_atomically(tmp_path, "")
