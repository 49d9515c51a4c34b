# The names that the rest of driftcup may take from this program. They are no API for users.

from ._util.archives import (
    CLUTTER as CLUTTER,
    PACKED as PACKED,
    TARS as TARS,
    ArchiveEntry as ArchiveEntry,
    EscapeError as EscapeError,
    TooLargeError as TooLargeError,
    is_clutter as is_clutter,
    open_entries as open_entries,
    safe_entries as safe_entries,
    without_links as without_links,
    write_entries as write_entries,
)
from ._util.cache import cache_folder as cache_folder
from ._util.digests import digest_file as digest_file, digest_files as digest_files
from ._util.locks import locked as locked
from ._util.printing import (
    Echo as Echo,
    Ticker as Ticker,
    printable as printable,
    progress_printer as progress_printer,
)
from ._util.stopping import guarded as guarded
from ._util.text_files import MAX_LINE_BYTES as MAX_LINE_BYTES, read_text as read_text
from .child.driver import Driver as Driver, import_model as import_model
from .child.exceptions import RuleError as RuleError, describe_exception as describe_exception
from .child.frames import Coded as Coded, FrameBuilder as FrameBuilder
from .child.info import Info as Info, LiveState as LiveState
from .child.wire import STABLE_CODES as STABLE_CODES
from .data.arrival import (
    NEVER as NEVER,
    Arrival as Arrival,
    by_delay as by_delay,
    check_delay as check_delay,
    reveal_moments as reveal_moments,
)
from .data.batch_bytes import BATCH_FORMAT as BATCH_FORMAT, encode_batch as encode_batch
from .data.batch_cache import batches_folder as batches_folder, open_cache as open_cache
from .data.codes import code_type as code_type
from .data.dataset import Batch as Batch, Dataset as Dataset, find_datasets as find_datasets
from .data.header import (
    BY_ROW as BY_ROW,
    INFO_SUFFIX as INFO_SUFFIX,
    KINDS as KINDS,
    MAX_BATCHES as MAX_BATCHES,
    TEXT_KINDS as TEXT_KINDS,
    make_header as make_header,
    parse_info as parse_info,
    read_header as read_header,
)
from .data.parsed_file import PARSED_SUFFIX as PARSED_SUFFIX
from .data.parser import (
    ParsedBatch as ParsedBatch,
    StableValues as StableValues,
)
from .data.reader import BatchReader as BatchReader, read_batches as read_batches
from .data.source import BatchSource as BatchSource, Labelled as Labelled
from .data.steps import Step as Step, step_allowance as step_allowance
from .data.task_rules import BINARY as BINARY, MULTICLASS as MULTICLASS, rules_for as rules_for
from .data.vault import (
    FEEDBACK as FEEDBACK,
    FINAL as FINAL,
    ONLY as ONLY,
    VAULT_FORMAT as VAULT_FORMAT,
    VAULT_MANIFEST as VAULT_MANIFEST,
)
from .environments.choosing import choose_interpreter as choose_interpreter
from .environments.confined_build import run_confined as run_confined
from .environments.images import (
    DEFAULT_IMAGE as DEFAULT_IMAGE,
    IMAGE_PLATFORM as IMAGE_PLATFORM,
    IMAGES as IMAGES,
    stock_tag as stock_tag,
)
from .environments.installer import uv as uv, uv_command as uv_command
from .environments.interpreter import Interpreter as Interpreter, probe as probe
from .environments.pythons import find_python as find_python
from .environments.requirements import (
    Declaration as Declaration,
    Requirement as Requirement,
    listed_in as listed_in,
    made_relative as made_relative,
    read_requirements as read_requirements,
)
from .environments.sources import (
    as_variables as as_variables,
    borrowed_from_pip as borrowed_from_pip,
    package_sources as package_sources,
)
from .environments.wheels import (
    WHEELS_FOLDER as WHEELS_FOLDER,
    WHEELS_FORMAT as WHEELS_FORMAT,
    WHEELS_MANIFEST as WHEELS_MANIFEST,
    Wheels as Wheels,
    read_wheels as read_wheels,
)
from .errors import (
    MOVE_OUT as MOVE_OUT,
    MOVE_TMPDIR as MOVE_TMPDIR,
    NO_ROOM as NO_ROOM,
    DataError as DataError,
    SubmissionError as SubmissionError,
    UsageError as UsageError,
    needing_room as needing_room,
)
from .flags import add_options as add_options, parse_params as parse_params
from .ingest import run_in_sandbox as run_in_sandbox
from .isolation.cores import claim_cores as claim_cores, usable_cores as usable_cores
from .isolation.landlock import reachable as reachable
from .isolation.planning import plan_isolation as plan_isolation
from .isolation.sandbox import require_sandbox as require_sandbox
from .protocol import Message as Message, Referee as Referee, Sink as Sink
from .recording.disclosure import Disclosure as Disclosure
from .recording.output import Output as Output
from .recording.progress import BatchScoring as BatchScoring, Progress as Progress
from .recording.record import (
    BatchRecord as BatchRecord,
    DatasetRecord as DatasetRecord,
    Isolation as Isolation,
    RunRecord as RunRecord,
    blank_record as blank_record,
)
from .recording.recorded_run import RecordedRun as RecordedRun
from .settings import Settings as Settings, default_memory_mb as default_memory_mb
from .submission.failures import (
    HARNESS_ERROR as HARNESS_ERROR,
    REASONS as REASONS,
    explain_failure as explain_failure,
    public_details as public_details,
)
from .submission.own_command import refuse_own_command as refuse_own_command
from .submission.unpack import (
    MAX_SUBMISSION_BYTES as MAX_SUBMISSION_BYTES,
    MAX_SUBMISSION_FILES as MAX_SUBMISSION_FILES,
    check_archive as check_archive,
    list_folder as list_folder,
    locate as locate,
    unpack as unpack,
)

__version__: str
