"""The network, shared memory, disk and floods. Every listener and file is the test's own."""

import ctypes
import json
import os
import socket
import subprocess
import sys
import textwrap
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from driftcup_ingestion.isolation import landlock, seccomp
from helpers import (
    COMMAND,
    call,
    cli,
    deny_call,
    needs_landlock,
    told,
    wait_for,
    without_namespaces,
    without_root,
    write_data,
)

ATTEMPT = """
import ctypes, socket
libc = ctypes.CDLL(None)

def works(action):
    try:
        return action() != -1
    except OSError:
        return False
"""
MACHINES = {"as it is": None, "user namespace": without_root, "docker": without_namespaces}
POOLS = """
import joblib, multiprocessing, multiprocessing.shared_memory as sharing
assert joblib.Parallel(2)(joblib.delayed(len)(np.ones(500_000)) for _ in "ab") == [500_000] * 2
for method in ("fork", "spawn", "forkserver"):
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]
with multiprocessing.Manager() as manager:
    assert manager.list([1])[0] == 1
sharing.SharedMemory(create=True, size=100).unlink()
os.makedirs("a/b")
os.rename("a/b", os.environ["TMPDIR"] + "/b")
"""


def run_on(machine, model, data, out, *options):
    done = cli("run", model, "--data", data, "--out", out, *options, preexec_fn=MACHINES[machine])
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((out / "predictions/run.json").read_text())["isolation"]


def test_no_road_leads_to_a_listener(play, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
        connect = f"import socket; socket.create_connection({tcp})"
        number = seccomp.NUMBERS["socket"]
        roads = {
            "tcp": f"socket.create_connection({tcp})",
            "udp": f"socket.socket(2, 2).sendto(b'y', {udp.getsockname()})",
            "mptcp": f"socket.socket(2, 1, 262).connect({tcp})",
            "ipv6": "socket.socket(socket.AF_INET6)",
            "a descendant": f"-subprocess.call([sys.executable, '-c', {connect!r}])",
            "high bits": f"libc.syscall({number}, ctypes.c_long(2 + 2**32), 1, 0)",
            "io_uring": "libc.syscall(425, 1, ctypes.create_string_buffer(120))",
        }
        if landlock.landlock_abi() >= landlock.UNIX_SOCKETS_ABI:
            roads["unix"] = f"socket.socket(socket.AF_UNIX).connect({path!r})"
        listing = ", ".join(f"{name!r}: lambda: {code}" for name, code in roads.items())
        code = f"tell([k for k, v in {{{listing}}}.items() if works(v)])"
        (open_roads,), closed = (
            told(play({"network": True}, top=ATTEMPT, fit=code)),
            play(top=ATTEMPT, fit=code),
        )
    assert set(roads) - set(open_roads) <= {"mptcp", "ipv6", "io_uring"}  # a kernel may lack these
    assert told(closed) == [[]]
    assert closed.record.isolation.no_network
    assert closed.record.isolation.unix_sockets_barred == ("unix" in roads)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="holds machine code")
def test_the_calls_of_i386_are_no_way_round(play):
    code = """
    import mmap
    memory = mmap.mmap(-1, 64, prot=7)  # push rbx; socket(2, 1, 0) by int 0x80; pop rbx; ret
    memory.write(bytes.fromhex("53 b867010000 bb02000000 b901000000 31d2 cd80 5b c3"))
    tell(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(memory)))() >= 0)
    """
    unconfined = ATTEMPT + "tell = print\n" + textwrap.dedent(code)
    if call(sys.executable, "-c", unconfined).stdout != "True\n":
        pytest.skip("this kernel takes no such calls")
    assert told(play(top=ATTEMPT, fit=code)) == [False]


def test_a_refused_connection_is_explained_only_where_we_refused_it(play):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        fetch = f"urllib.request.urlopen('http://127.0.0.1:{unused.getsockname()[1]}')"
        causes = [
            play({"network": not off}, top="import urllib.request", fit=fetch)
            .record.datasets[0]
            .cause
            for off in (True, False)
        ]
    assert "tried to use the network" in causes[0]
    assert "run with --network" in causes[0]
    assert causes[1] == "training, fit: the model raised an exception"


def test_a_helper_that_retries_its_port_for_ever_ends_the_run(play):
    serve = """
    import socket
    if not os.fork():
        while not works(lambda: socket.create_server(("127.0.0.1", 0))):
            pass
    time.sleep(600)
    """
    (record,) = play(top=ATTEMPT, fit=serve).record.datasets
    assert "keeps trying to use the network" in record.cause


def test_a_machine_without_seccomp_refuses_to_promise(submission, data, tmp_path):
    arguments = ["run", submission(), "--data", data, "--out", tmp_path / "out"]

    def without_seccomp():
        without_namespaces()
        deny_call(seccomp.NUMBERS["seccomp"], 38)

    assert "only by seccomp" in cli(*arguments, "--no-network", preexec_fn=without_seccomp).stderr
    assert cli(*arguments, preexec_fn=without_seccomp).returncode == 0
    assert '"shared_memory": "shared"' in (tmp_path / "out/predictions/run.json").read_text()


@needs_landlock
@pytest.mark.parametrize("machine", MACHINES)
def test_pools_and_pipes_still_work(submission, data, tmp_path, machine):
    run_on(machine, submission(fit=POOLS), data, tmp_path / "out", "--untrusted")


@pytest.mark.parametrize("machine", MACHINES)
def test_nothing_passes_to_the_next_dataset_and_others_files_stay(
    submission, data, tmp_path, machine
):
    write_data(data.parent, "zoo")
    name, key, out = f"test-{uuid.uuid4()}", uuid.uuid4().int % 2**30 + 1, tmp_path / "out"
    code = f"""
    def objects(flags):
        made = [libc.shmget({key}, 64, flags), libc.msgget({key}, flags)]
        made.append(libc.semget({key}, 1, flags))
        return [*made, libc.mq_open(b"/{name}", os.O_CREAT if flags else 0, 0o600, None)]
    assert max(objects(0)) < 0 and not [n for n in os.listdir("/dev/shm") if "{name}-made" in n]
    objects(0o1600)
    open("/dev/shm/{name}-made1", "w").write("labels")
    assert not os.system("cd /dev/shm; mkdir -p {name}-made2/a; chmod 0 {name}-made2")
    os.symlink("/dev/shm/{name}-made3", "link")
    open("link", "w")
    os.mkdir("{name}-made4", dir_fd=os.open("/dev/shm", os.O_RDONLY))
    os.link("/dev/shm/{name}-made1", "/dev/shm/{name}-made5")
    print("made")
    while not os.path.exists("{tmp_path}/go"):
        time.sleep(0.02)
    """
    before, during = (Path(f"/dev/shm/{name}-{when}") for when in ("before", "during"))
    command = [
        *COMMAND,
        "run",
        submission(top=ATTEMPT, fit=code),
        "--data",
        data.parent,
        "--out",
        out,
    ]
    log = out / "predictions/logs/toy.log"
    try:
        before.touch()
        with subprocess.Popen(command, preexec_fn=MACHINES[machine]) as run:
            wait_for(lambda: log.exists() and log.read_text())
            during.touch()
            (tmp_path / "go").touch()
        assert run.returncode == 0
        assert set(Path("/dev/shm").glob(f"{name}*")) == {before, during}
    finally:
        call("sh", "-c", f"rm -rf /dev/shm/{name}*")
    libc = ctypes.CDLL(None)
    assert max(libc.shmget(key, 0, 0), libc.msgget(key, 0), libc.mq_unlink(f"/{name}".encode())) < 0
    record = json.loads((out / "predictions/run.json").read_text())
    has_namespaces = not call("unshare", "-Urmi", "true", preexec_fn=MACHINES[machine]).returncode
    assert record["isolation"]["shared_memory"] == ("private" if has_namespaces else "removed")


@needs_landlock
def test_a_model_cannot_write_on_files_by_their_attributes(play, tmp_path):
    (mine := tmp_path / "mine").touch()
    changes = (
        f"os.setxattr('{mine}', 'user.y', b'1')",
        f"os.chmod('{mine}', 0)",
        f"os.utime('{mine}')",
    )
    result = play(
        {"network": True}, top=ATTEMPT, fit=f"tell([works(lambda: eval(c)) for c in {changes}])"
    )
    (worked,) = told(result)
    assert not any(worked if result.record.isolation.shared_memory == "private" else worked[:1])


WRITERS = {
    "many files": "[open(f'f{n}', 'wb').write(bytes(2**20)) for n in range(30)]",
    "one file": "open('f', 'wb').write(bytes(30 << 20))",
    "a tool": "subprocess.call('head -c 15000000 /dev/zero > $TMPDIR/f', shell=True)",
    "deleted": "import tempfile; self.f = tempfile.TemporaryFile(); self.f.write(bytes(15 << 20))",
    "locked": "os.mkdir('d'); open('d/f', 'wb').write(bytes(15 << 20)); os.chmod('d', 0)",
    "empty files": "[open(f'f{n}', 'w').close() for n in range(3000)]",
    "deep": "[(os.mkdir('d' * 4), os.chdir('d' * 4)) for _ in range(1200)]",
}


@pytest.mark.parametrize("how", WRITERS)
def test_writing_past_the_limit_has_its_own_status(play, how):
    result = play({"disk_limit": 10}, fit=f"tell(os.getcwd())\n{WRITERS[how]}\ntime.sleep(30)")
    assert result.record.datasets[0].status == "out_of_disk"
    assert not Path(told(result)[0]).parent.exists()


@pytest.mark.parametrize("machine", ["as it is", "docker"])
def test_shared_memory_counts_and_the_submissions_own_files_do_not(
    submission, data, tmp_path, machine
):
    path, options = f"/dev/shm/test-{uuid.uuid4()}", ["--disk-limit", "10"]
    run_on(
        machine, submission(files={"weights": "0" * (15 << 20)}), data, tmp_path / "out", *options
    )
    writer = submission(fit=f"open('{path}', 'wb').write(bytes(15 << 20)); time.sleep(30)")
    done = cli(
        "run",
        writer,
        "--data",
        data,
        "--out",
        tmp_path / "out",
        *options,
        preexec_fn=MACHINES[machine],
    )
    assert "files are over 10 MB" in done.stdout
    assert not os.path.exists(path)


@pytest.mark.parametrize(
    ("flood", "status"),
    [
        (
            "[subprocess.Popen(['sleep', '60'], start_new_session=True) for _ in range(300)]",
            "too_many_processes",
        ),
        ("self.files = [os.open('/dev/null', 0) for _ in range(4100)]", "too_many_files"),
    ],
)
def test_a_flood_ends_its_own_dataset(play, data, flood, status):
    write_data(data.parent, "zoo")
    result = play({"cores": 1}, on=data.parent, fit=f"if self.info.name == 'toy': {flood}")
    assert [record.status for record in result.record.datasets] == [status, "ok"]


@needs_landlock
def test_the_first_landlocks_refusal_to_rename_is_explained(play, monkeypatch):
    monkeypatch.setattr(landlock, "landlock_abi", lambda: 1)  # the kernel then behaves so
    make = "import shutil; os.mkdir('d'); open('f', 'w').close(); "
    (record,) = play(fit=make + "os.replace('f', 'd/f')").record.datasets
    assert "before Linux 5.19; use shutil.move" in record.cause
    assert play(fit=make + "shutil.move('f', 'd/f')").ok
