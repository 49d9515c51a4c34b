"""Requirements that run code. Every file and listener that they aim at is the test's own."""

import shutil
import socket
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

import driftcup
from driftcup_ingestion.environments.installer import uv
from driftcup_ingestion.isolation import landlock
from helpers import needs_landlock, told, write_library, write_wheel

pytestmark = needs_landlock
ATTEMPTS = """
import os, socket, sys
def works(code):
    try:
        eval(code)
    except (OSError, KeyError):
        return False
    return True
WORKED = [name for name, code in {attempts!r}.items() if works(code)]
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a model whose environment borrows our numpy and pandas, which are slow to install.

    Wheels of those names in ``links`` point to them. Tests without this install the real ones.
    """
    ours = Path(pd.__file__).parents[1]
    for name in ("numpy", "pandas"):
        write_wheel(tmp_path / "links", name, {f"{name}.pth": f"{ours}\n"}, version=999)
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "links"))

    def run(model, data, allow_read=(), **options):
        out = model.parent / "out"
        return driftcup.run(model, data, out, quiet=True, allow_read=[ours, *allow_read], **options)

    return run


def test_a_build_and_its_packages_reach_no_file_secret_or_listener(
    submission, data, tmp_path, monkeypatch
):
    (secret := tmp_path / "secret").write_text("mine")
    monkeypatch.setenv("MY_TOKEN", "mine")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        attempts = {
            "read": f"open('{secret}')",
            "write": f"open('{tmp_path}/marker', 'w')",
            "labels": f"open('{data}/toy_test1.solution')",
            "variable": "os.environ['MY_TOKEN']",
            "uv's cache": f"os.listdir('{uv(['cache', 'dir'])}')",
            "its folder": "open('notes', 'w')",
        }
        if landlock.landlock_abi() >= landlock.PORTS_ABI:
            attempts["tcp"] = f"socket.create_connection({address})"
            attempts["mptcp"] = f"socket.socket(2, 1, 262).connect({address})"
            attempts["fast open"] = f"socket.socket().sendto(b'y', socket.MSG_FASTOPEN, {address})"
        code = ATTEMPTS.format(attempts=attempts)
        model = submission(
            top="import mylib",
            fit="tell([mylib.BUILD, sys.started])",
            files={"requirements.txt": "./mylib\n./sly-1-py3-none-any.whl"},
        )
        write_library(model / "mylib", "", before_setup=code)
        start = code + "sys.started = WORKED"
        write_wheel(model, "sly", {"sly.pth": f"import sys; exec({start!r}, {{}})\n"})
        result = driftcup.run(model, data, tmp_path / "out", quiet=True)
        assert told(result) == [[["its folder"], ["its folder"]]]
    assert not (tmp_path / "marker").exists()


def test_a_named_wheel_starts_only_in_the_sandbox(run, submission, data, tmp_path, monkeypatch):
    start = f"try: open('{tmp_path}/marker', 'w')\nexcept OSError: sys.started = True"
    write_wheel(tmp_path / "links", "sly", {"sly.pth": f"import sys; exec({start!r})\n"})
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "1")
    model = submission(fit="tell(sys.started)", files={"requirements.txt": "sly"})
    assert [told(run(model, data)) for _ in "ab"] == [[True]] * 2
    assert not (tmp_path / "marker").exists()


def test_a_build_cannot_widen_what_its_model_reads(run, submission, data, tmp_path):
    (secret := tmp_path / "home/secret").parent.mkdir()
    secret.write_text("mine")
    model = submission(fit=f"assert '{secret.parent}' in sys.path; open('{secret}')")
    write_wheel(model, "wide", {"wide.pth": f"{secret.parent}\n"})
    (model / "requirements.txt").write_text("./wide-1-py3-none-any.whl")
    assert "denied a file" in run(model, data).record.datasets[0].cause


@pytest.mark.parametrize("line", ["mylib @ ./vendor", "mylib @ file://{model}/vendor"])
def test_each_entry_gets_its_own_library_as_it_is_now(run, submission, data, line):
    first, second = (submission(top="import mylib", fit="tell(mylib.VALUE)") for _ in "ab")
    for value, model in enumerate([first, second, first][:: 1 if "./" in line else 2]):
        (model / "requirements.txt").write_text(line.format(model=model))
        write_library(model / "vendor", f"VALUE = {value}")
        assert told(run(model, data)) == [value]


def test_a_library_elsewhere_takes_allow_read(run, submission, data, tmp_path):
    library = write_library(tmp_path / "my lib", "VALUE = 1")
    files = {"requirements.txt": f"six\nmylib @ {library.as_uri()}"}
    model = submission(top="import mylib", fit="tell(mylib.VALUE)", files=files)
    (record,) = run(model, data).record.datasets
    assert "line 2: a build cannot read outside the submission" in record.cause
    assert told(run(model, data, allow_read=[library])) == [1]
    assert sorted(path.name for path in library.iterdir()) == ["mylib.py", "setup.py"]


def test_a_build_reaches_the_users_index_and_gets_its_password_only_if_trusted(
    run, submission, data, tmp_path, monkeypatch
):
    attempts = {"password": "{True: 1}['hunter2' in str(os.environ)]"}
    source = write_library(tmp_path / "mylib-1", "", ATTEMPTS.format(attempts=attempts))
    shutil.make_archive(tmp_path / "index/mylib/mylib-1", "gztar", tmp_path, source.name)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("UV_INDEX", f"http://me:hunter2@127.0.0.1:{server.server_port}")
        found = []
        for line, trusted in (("mylib", False), ("mylib==1", True)):
            files = {"requirements.txt": line}
            model = submission(top="import mylib", fit="tell(mylib.BUILD)", files=files)
            found += told(run(model, data, trusted=trusted))
        server.shutdown()
    assert found == [[], ["password"]]


@pytest.mark.parametrize("declared", [True, False])
def test_packages_that_are_links_into_uvs_cache_work(play, tmp_path, monkeypatch, declared):
    monkeypatch.setenv("UV_LINK_MODE", "symlink")
    if declared:
        assert play(files={"requirements.txt": "six"}).ok
    else:
        python = tmp_path / "linked/bin/python"
        uv(["venv", "--no-project", "--python", sys.executable, str(tmp_path / "linked")])
        uv(["pip", "install", "--python", str(python), "numpy", "pandas"])
        assert next(python.parents[1].glob("lib/*/site-packages/numpy/__init__.py")).is_symlink()
        assert play({"python": python}).ok
