"""Packing a submission, and the quick checks of its code."""

import zipfile

import pytest

import driftcup
from helpers import (
    SAMPLE,
)


def test_pack_writes_a_flat_clean_zip_that_runs(submission, data, tmp_path):
    folder = submission(files={"toy_test1.predict": "1", ".DS_Store": "", "utils.py": ""})
    (folder / "__pycache__").mkdir()
    (folder / "__pycache__/model.pyc").touch()
    for _ in range(2):  # the second time, its own zip is in the folder
        path = driftcup.pack(folder, folder / "mine.zip")
        assert zipfile.ZipFile(path).namelist() == ["metadata", "model.py", "utils.py"]
    assert driftcup.run(path, data, tmp_path / "out", quiet=True).scores == {"toy": 1.0}
    with pytest.raises(driftcup.UsageError, match="--force"):
        driftcup.pack(folder, folder / "utils.py")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"model.py": "from mine import Model", "mine.py": "import xgboost"},
            "mine.py, line 1 imports xgboost",
        ),
        ({"model.py": "import distutils\nModel = 1"}, "imports distutils"),
        ({"model.py": "class Model:\nfit = 1"}, "model.py, line 2: expected an indented block"),
        ({"model.py": "class Mine: pass"}, "defines no Model"),
        ({"requirements.txt": "pandas==2.0"}, "does not install requirements.txt"),
        ({"plots.py": "import seaborn"}, "nothing found"),
        ({"model.py": "Model = 1\ntry:\n import torch\nexcept ImportError: pass"}, "nothing found"),
        ({"model.py": "Model = 1\nif __name__ == '__main__':\n import driftcup"}, "nothing found"),
    ],
)
def test_pack_says_what_the_quick_checks_found(submission, tmp_path, capsys, files, words):
    assert driftcup.pack(submission(files=files), tmp_path / "s.zip").exists()
    assert words in capsys.readouterr().out


def test_check_holds_imports_against_the_image(submission, tmp_path, capsys):
    model = submission(top="import psutil", predict="return np.zeros(len(X))")
    assert not driftcup.check(model).findings
    assert [finding.rule for finding in driftcup.check(model, image="py39").findings] == ["image"]
    driftcup.pack(SAMPLE, tmp_path / "s.zip")
    assert " imports " not in capsys.readouterr().out
