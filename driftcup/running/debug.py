"""``driftcup run --debug``: a submission in this process, with the terminal attached."""

from __future__ import annotations

import bdb
import importlib
import os
import pdb
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType

from driftcup_ingestion import (
    MOVE_TMPDIR,
    REASONS,
    BatchReader,
    BatchScoring,
    Dataset,
    Echo,
    Message,
    Output,
    Progress,
    RecordedRun,
    RunRecord,
    Settings,
    SubmissionError,
    UsageError,
    blank_record,
    describe_exception,
    explain_failure,
    import_model,
    list_folder,
    locate,
    needing_room,
    open_cache,
    unpack,
)

from .in_process import InProcess, begin_record

# The sandbox's explanations of these three would be false here.
REASONS_HERE = {
    **REASONS,
    "import": ("import_error", "an import failed; --debug uses this Python, so install it here"),
    "eof": REASONS["exception"],
    "permission": REASONS["exception"],
}


def run_in_process(
    submission: Path,
    datasets: Sequence[Dataset],
    out: Path,
    settings: Settings,
    echo: Echo,
    hidden: Collection[Path],
    outdated: Collection[Path],
    score_batch: BatchScoring,
) -> RunRecord:
    """Do as `run_in_sandbox` does, without a child process."""
    for name in ("python", "require_isolation", "no_network", "untrusted"):
        if getattr(settings, name):
            option = f"--{name.replace('_', '-')}"
            raise UsageError(
                f"--debug runs unconfined on this Python; leave out either it or {option}"
            )
    submission = locate(submission)
    reader = BatchReader(datasets, open_cache(settings), echo)
    entries = [blank_record(dataset, len(dataset.test), settings) for dataset in datasets]
    record = begin_record(submission.name, settings, entries)
    secret = {path.resolve() for path in hidden}.union(*(d.folders() for d in datasets))
    echo("Debugging in this process, with no sandbox and no limits, so scores are not comparable.")
    if any((submission / name).exists() for name in ("requirements.txt", "runtime.txt")):
        echo(f"Note: no environment is built; the submission gets the packages of {sys.executable}")
    with closing(Output(out, outdated=outdated, datasets=entries)) as output:
        RecordedRun(
            lambda _: Debugged(submission, secret, first=not any(e.cause for e in entries)),
            record,
            output,
            Progress(echo, score_batch),
        ).play(map(reader.take, datasets))
    return record


class Debugged(InProcess):
    """A submission, imported afresh. The debugger opens on the `first` exception of a run.

    Its code is imported from where it is, so that tracebacks and an editor's breakpoints name the
    real files. Its working folder is a copy, as in the sandbox.
    """

    def __init__(self, submission: Path, hidden: Collection[Path], first: bool) -> None:
        self._may_debug = first and sys.stdin is not None and sys.stdin.isatty()
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="driftcup-"))
            self._work = self._code = Path(scratch).resolve()
            with needing_room(self._work.parent, MOVE_TMPDIR):
                unpack(submission, self._work, hidden)
            if submission.is_dir():
                files = list_folder(submission, hidden).items()
                self._code = next(path.parent for name, path in files if str(name) == "model.py")
            sources = (path.relative_to(self._work) for path in self._work.rglob("*.py"))
            stack.enter_context(_own_modules({s.parts[0].removesuffix(".py") for s in sources}))
            self._leave = stack.pop_all().close
        super().__init__(partial(import_model, str(self._code)))

    def start(self, briefing: Message, on_event: Callable[[Message], None]) -> None:
        """Make the model, and print what it reports as the sandbox's log would have it."""

        def show(event: Message) -> None:
            if event["kind"] != "warning":  # those come with the batch's line
                print(f"[{event['kind']}] {event['message']}")
            on_event(event)

        super().start(briefing, show)

    def close(self) -> None:
        """Forget the submission's modules, and remove its working folder."""
        self._leave()
        super().close()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Call the model in its working folder, and turn an exception into a recorded failure."""
        home = os.getcwd()
        os.chdir(self._work)
        try:
            with super().calling():
                yield
        except (SubmissionError, KeyboardInterrupt):
            raise
        except bdb.BdbQuit:  # the user quit at a breakpoint
            raise KeyboardInterrupt from None
        except BaseException as error:
            failure = explain_failure(describe_exception(error, str(self._work)), REASONS_HERE)
            if self._may_debug and isinstance(error, Exception) and self._stop_in_own_code(error):
                print(f"{failure.traceback}Opening the debugger: h lists its commands, q leaves.")
                pdb.post_mortem(error.__traceback__)
            raise failure from None
        finally:
            os.chdir(home)

    def _stop_in_own_code(self, error: Exception) -> bool:
        """Cut a traceback off after the submission's last frame, if it has one."""
        frames = error.__traceback__
        last = None
        while frames:
            file = Path(frames.tb_frame.f_code.co_filename)
            if file.is_relative_to(self._code) and "site-packages" not in file.parts:
                last = frames
            frames = frames.tb_next
        if last:
            last.tb_next = None
        return last is not None


@contextmanager
def _own_modules(names: set[str]) -> Iterator[None]:
    """Let a submission import its own modules of these `names`, whatever is imported already."""
    names = names - set(getattr(sys, "stdlib_module_names", ()))

    def take_out() -> dict[str, ModuleType]:
        clashing = [name for name in sys.modules if name.partition(".")[0] in names]
        return {name: sys.modules.pop(name) for name in clashing}

    ours = take_out()
    path = list(sys.path)
    no_byte_code = sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # a quick edit would otherwise be masked by the cached code
    importlib.invalidate_caches()
    kind_of_main = type(sys.modules["__main__"])  # which importing the model changes
    try:
        yield
    finally:
        take_out()
        sys.modules.update(ours)
        sys.modules["__main__"].__class__ = kind_of_main
        sys.path[:] = path
        sys.dont_write_bytecode = no_byte_code
