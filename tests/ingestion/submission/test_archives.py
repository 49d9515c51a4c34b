"""A submission holds the same files as a folder, a zip or a tar, whatever tool packed it."""

import io
import os
import stat
import subprocess
import sys
import tarfile
import unicodedata
import zipfile

import pytest

import driftcup
from driftcup_ingestion.errors import SubmissionError
from driftcup_ingestion.submission.unpack import unpack


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def pack_with_links(folder, kind):
    if kind == "tar":
        with tarfile.open(path := folder.with_suffix(".tar.gz"), "w:gz") as tar:
            tar.add(folder, folder.name)
    elif kind == "zip":
        with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w") as archive:
            for file in folder.rglob("*"):
                entry = zipfile.ZipInfo(str(file.relative_to(folder.parent)))
                entry.external_attr = file.lstat().st_mode << 16
                if stat.S_ISLNK(file.lstat().st_mode):
                    archive.writestr(entry, os.readlink(file))
                elif file.is_file():
                    archive.writestr(entry, file.read_bytes())
    return folder if kind == "folder" else path


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_name_in_utf_8_without_its_flag_is_read_so(tmp_path, form):
    name = unicodedata.normalize(form, "données.txt").encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("model.py", "")
        archive.writestr("?" * len(name), "new")
        archive.writestr("caf!.txt", "old")
    spelt = content.getvalue().replace(b"?" * len(name), name).replace(b"caf!", b"caf\x82")
    (tmp_path / "s.zip").write_bytes(spelt)
    unpack(tmp_path / "s.zip", tmp_path / "files")
    assert contents(tmp_path / "files") == {"model.py": "", "données.txt": "new", "café.txt": "old"}


@pytest.mark.parametrize("kind", ["folder", "tar", "zip"])
def test_links_inside_a_submission_become_copies(tmp_path, kind):
    (folder := tmp_path / "s").joinpath("v2").mkdir(parents=True)
    (folder / "model.py").write_text("code")
    (folder / "v2/weights").write_text("2")
    os.link(folder / "v2/weights", folder / "hard")
    (folder / "latest").symlink_to("v2")
    (folder / "soft").symlink_to("latest/weights")
    (folder / "v2/up").symlink_to("..")
    (folder / ".venv").mkdir()
    (folder / ".venv/pyvenv.cfg").touch()
    (folder / ".venv/python").symlink_to(sys.executable)
    unpack(pack_with_links(folder, kind), tmp_path / "files")
    copies = dict.fromkeys(["v2/weights", "hard", "latest/weights", "soft"], "2")
    assert contents(tmp_path / "files") == {"model.py": "code", **copies}


@pytest.mark.parametrize("kind", ["folder", "tar", "zip"])
@pytest.mark.parametrize("target", ["../secret", "{0}/secret"])
def test_a_link_that_leaves_is_refused_by_name(tmp_path, kind, target):
    (folder := tmp_path / "s").mkdir()
    (folder / "model.py").touch()
    (tmp_path / "secret").write_text("mine")
    (folder / "weights").symlink_to(target.format(tmp_path))
    with pytest.raises(SubmissionError, match=r"a link leaves .*: weights"):
        unpack(pack_with_links(folder, kind), tmp_path / "files")


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / "mine").mkdir()
    with tarfile.open(tmp_path / "s.tar", "w") as tar:
        link = tarfile.TarInfo("out")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "mine")
        for entry in (tarfile.TarInfo("model.py"), link, tarfile.TarInfo("out/marker")):
            tar.addfile(entry, io.BytesIO())
    with pytest.raises(SubmissionError):
        unpack(tmp_path / "s.tar", tmp_path / "files")
    assert not list((tmp_path / "mine").iterdir())


PICKLING = """
import pickle

class Rule:
    sign = -1

if __name__ == "__main__":
    rule = Rule()
    rule.sign = 1
    pickle.dump(rule, open("rule.pkl", "wb"))
AT_IMPORT = None if __name__ == "__main__" else pickle.load(open("rule.pkl", "rb"))

class Model:
    def fit(self, X, y):
        self.rule = pickle.load(open("rule.pkl", "rb"))
        assert isinstance(self.rule, Rule)

    def predict(self, X):
        return X[0] * self.rule.sign * AT_IMPORT.sign
"""


@pytest.mark.parametrize("debug", [False, True])
def test_a_pickle_that_python_model_py_wrote_loads(submission, data, tmp_path, debug):
    model = submission(files={"model.py": PICKLING})
    subprocess.run([sys.executable, "model.py"], cwd=model, check=True)
    assert b"__main__" in (model / "rule.pkl").read_bytes()
    assert driftcup.run(model, data, tmp_path / "out", debug=debug, quiet=True).scores == {"toy": 1}
    assert type(sys.modules["__main__"]) is type(sys)
