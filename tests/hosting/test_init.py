"""Writing a starting kit."""

from helpers import cli


def test_init_loses_nothing(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    done = cli("init", tmp_path)
    assert (done.returncode, "already exists" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
