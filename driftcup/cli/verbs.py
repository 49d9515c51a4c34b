"""The verbs of the command line, with their options."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass

from driftcup_ingestion import add_options

DATA = "a dataset, or a folder or zip of them"


@dataclass(frozen=True)
class Verb:
    """A verb's options, its help, and the format of what it prints about its result."""

    declare: Callable[[ArgumentParser], None]
    summary: str
    example: str
    closing: str = "Wrote {0}"


def _force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace what is there already")


def _trusted(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trusted",
        action="store_true",
        help="run a dataset's own metric even where it cannot be confined",
    )


def _image(parser: ArgumentParser) -> None:
    parser.add_argument("--image", help="py39 or py312 (default: the starting kit's, else py312)")


def _server(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        required=True,
        metavar="URL",
        help="a Codabench; the token is $CODABENCH_TOKEN, or is asked for",
    )


def _new_dataset(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="the dataset is written to DIR/NAME")
    _terms(parser)


def _terms(parser: ArgumentParser, budget: bool = True) -> None:
    add = parser.add_argument
    add("--name", help="the dataset's name")
    add("--batches", type=int, metavar="N", help="equal batches, training included (default: 10)")
    if budget:
        add("--time-budget", type=float, metavar="S", help="default: 300 s, and more with steps")
    add("--seed", type=int, metavar="N", help="default: 0")
    add(
        "--metric",
        metavar="M",
        help="auc, acc, bac, ap, f1 or logloss; for regression r2, rmse, mae, rmsle or wape; "
        "or your own FILE.py",
    )
    add(
        "--score-column",
        action="append",
        dest="score_columns",
        metavar="COL",
        help="a column for your own metric",
    )
    add("--label-delay", type=int, metavar="N", help="reveal labels N batches late (default: 0)")
    _force(parser)


def _run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("submission", nargs="?", help="a folder or zip with model.py (default: the sample)")
    add("--data", metavar="DIR", help=f"{DATA} (default: the sample data)")
    add("--out", metavar="DIR", help="for predictions and scores (default: driftcup_output)")
    add(
        "--debug",
        action="store_true",
        help="run in this process, with no limits, so that print and breakpoint() work",
    )
    add_options(parser)


def _check(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="+", help="submissions, datasets, folders of either, or bundles"
    )
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="try a submission on made-up rows with the columns and classes of these datasets",
    )
    _image(parser)
    add_options(parser, cache=False, budget="30")


def _pack(parser: ArgumentParser) -> None:
    parser.add_argument("submission", help="a folder with model.py")
    parser.add_argument("--out", metavar="ZIP", help="default: the folder's name with .zip")
    parser.add_argument(
        "--with-packages", action="store_true", help="add the wheels of requirements.txt"
    )
    _image(parser)
    _force(parser)


def _prepare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", help="CSV, TSV, Excel, Parquet or ARFF, compressed or not; or openml:ID")
    add("--target", required=True, metavar="COL", help="the column of labels")
    _new_dataset(parser)
    _table(parser)


def _inspect(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", help=f"{DATA}; or with --target, a table")
    add("--out", metavar="DIR", help="for the page and its JSON (default: driftcup_inspection)")
    add("--target", metavar="COL", help="a table's column of labels")
    _trusted(parser)
    _terms(parser)
    _table(parser)


def _retraining(parser: ArgumentParser) -> None:
    add = parser.add_argument
    parser.set_defaults(model="lightgbm", out="driftcup_retraining")
    add("data", help="with --target, a table; or one dataset")
    add("--target", metavar="COL", help="a table's column of labels")
    add("--out", metavar="DIR", help="for the page and its JSON (default: driftcup_retraining)")
    add(
        "--refit-cost", type=float, metavar="C", help="of one fit, in the metric's units on a batch"
    )
    add("--intervals", nargs="+", metavar="N", help="batches between fits (default: 1 2 4 ...)")
    add("--windows", nargs="+", metavar="N", help="batches to fit on (default: 1 2 4 ... all)")
    _cluster(parser, "fits at once (default: one, in this process)")
    _trusted(parser)
    _terms(parser, budget=False)
    _table(parser)


def _cluster(parser: ArgumentParser, workers: str) -> None:
    where = parser.add_mutually_exclusive_group().add_argument
    where("--workers", type=int, metavar="N", help=workers)
    where("--scheduler", metavar="ADDRESS", help="use this Dask cluster")


def _table(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--time", metavar="COL", help="order rows by this column (default: the file's order)")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter or year; or 2weeks")
    add(
        "--step",
        metavar="STEP",
        help="what predict gets at once: batch, time or a period (default: auto, which takes the "
        "longest step that keeps a model from reading labels in later rows)",
    )
    add("--keep-order", action="store_true", help="do not shuffle rows that have the same time")
    add("--train-batches", type=int, metavar="N", help="how many batches train (default: 1)")
    add("--label-time", metavar="COL", help="reveal each row's label at the time in this column")
    add("--final-from", metavar="DATE", help="write DIR/feedback and, from DATE on, DIR/final")
    add("--positive", metavar="CLASS", help="class 1 (default: 1, yes or true; else the rarer)")
    add(
        "--kind",
        action="append",
        dest="kinds",
        metavar="COL=KIND",
        help="time, numerical, categorical or multi-value",
    )
    add("--shuffle", action="store_true", help="shuffle the rows inside each batch")
    add("--anonymise", "--anonymize", action="store_true", help="number all names and categories")
    _reading(parser)


def _reading(parser: ArgumentParser, header: bool = True) -> None:
    add = parser.add_argument
    add("--drop", action="extend", nargs="+", metavar="COL", help="leave columns out")
    add("--drop-incomplete", action="store_true", help="leave out rows with no label or time")
    add = parser.add_argument_group("how the file is written").add_argument
    add("--encoding", help="such as cp1252 (default: UTF-8)")
    add("--delimiter", metavar="CHAR", help="default: whichever of , ; | or tab the header has")
    add("--decimal", metavar="MARK", help=". or ,")
    add(
        "--dates",
        metavar="HOW",
        help="day-first, month-first, year-first, unix, excel, or a strftime pattern",
    )
    add("--sheet", metavar="NAME", help="of a workbook that has several")
    if header:
        add("--no-header", action="store_true", help="the first row is data; columns are 1, 2, ...")
    add("--missing", action="append", metavar="TEXT", help="another spelling of a missing value")


def _extend(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", help="a folder that `prepare` wrote")
    add("table", help="the later rows; they are read with the options that `prepare` had")
    add("--batches", type=int, metavar="N", help="equal batches (default: as the dataset was cut)")
    add("--time-budget", type=float, metavar="S", help="default: it grows with the test batches")
    add("--key", metavar="FILE", help="an anonymised dataset's key, if it has been moved")
    _trusted(parser)
    _reading(parser, header=False)


def _generate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", help="stagger, stagger-inverted, sea, hyperplane, clicks, challenge, or friedman")
    _new_dataset(parser)
    add("--rows", type=int, metavar="N", help="rows in all (default: 20000)")
    add("--drift", help="abrupt, gradual, recurring or none")
    add("--drift-at", type=int, nargs="+", metavar="ROW", help="default: at each quarter")
    add("--noise", type=float, metavar="SHARE", help="share of labels to flip")


def _bundle(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, metavar="DIR", help=f"{DATA}, for the feedback phase")
    add("--out", required=True, metavar="ZIP", help="the bundle to write")
    add("--platform", help="codabench (the default) or codalab")
    add("--final-data", metavar="DIR", help="other datasets, for a final phase")
    add("--settings", metavar="FILE", help="title, dates and pages (default: beside the zip)")
    _trusted(parser)
    _force(parser)


def _publish(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", help="the zip that `bundle` wrote; the same command resumes")
    _server(parser)
    add("--public", action="store_true", help="then list the competition for everyone")
    add("--force", action="store_true", help="the data is public anyway: upload it unguarded")
    add("--no-submit", action="store_false", dest="submit", help="submit no trial entries")
    add("--wait", type=float, metavar="MINUTES", help="for each step (default: 60)")


def _collect(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _server(parser)
    add("--competition", required=True, type=int, metavar="ID", help="the number in its address")
    add("--out", required=True, metavar="DIR", help="for the zips and the leaderboard")
    add("--phase", metavar="NAME", help="default: the last that has begun and has entries")
    _force(parser)


def _serve(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, metavar="DIR", help=f"{DATA}, for the feedback phase")
    add("--final-data", metavar="DIR", help="other datasets, for a final phase that can grow")
    add("--teams", required=True, metavar="FILE", help="a team's name on each line")
    add("--out", required=True, metavar="STATE", help="keeps everything; the same command resumes")
    add("--settings", metavar="FILE", help="title, dates and quotas (default: STATE/settings.yaml)")
    add("--host", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, metavar="N", help="default: 8000")
    add("--url", help="the address at which teams reach it through a proxy")
    _cluster(parser, "runs at once (default: as cores allow, leaving one for the pages)")


def _submit(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("submission", help="a folder or zip with model.py")
    add(
        "--server",
        required=True,
        metavar="URL",
        help="a `driftcup serve`; the token is $DRIFTCUP_TOKEN, or is asked for",
    )
    add("--no-wait", action="store_false", dest="wait", help="end once the server has the entry")
    add("--insecure", action="store_true", help="send the token by plain http to another machine")


def _compare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "submissions",
        nargs="+",
        metavar="SUBMISSION",
        help="a folder, a zip, or a folder of either; PATH:KEY=A,B enters it once per --set value",
    )
    add("--data", required=True, metavar="DIR", help=DATA)
    add("--out", required=True, metavar="DIR", help="keeps the runs; the same command resumes")
    add("--seeds", type=int, metavar="N", help="run seeds 0 to N-1 (default: 1)")
    _cluster(parser, "runs at once (default: as cores allow)")
    add("--retry-failed", action="store_true", help="run again what failed last time")
    add_options(parser, seed=False, cores="1")


def _init(parser: ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="where to write the kit")


VERBS = {
    "run": Verb(
        _run,
        "run a submission on datasets and score it",
        "baselines/refit_last --data sample_data/flights --time-budget 60",
        "\n{0}\nReport: {0.out}/scores/detailed_results.html",
    ),
    "check": Verb(_check, "check a submission, a dataset or a bundle", "baselines/static", "{0}"),
    "pack": Verb(_pack, "zip a submission for upload", "baselines/static --out static.zip"),
    "prepare": Verb(
        _prepare,
        "turn a table into a dataset",
        "sales.csv --target churned --time date --every month --out data",
    ),
    "extend": Verb(_extend, "add later rows to a dataset", "data/final/sales january.csv"),
    "inspect": Verb(
        _inspect,
        "see what there is to learn in a dataset or a table, and what drifts",
        "sales.csv --target churned --time date --every month",
        "{0}\n\nReport: {0.out}/inspection.html",
    ),
    "retraining": Verb(
        _retraining,
        "find out how often to retrain a model, and on how much history",
        "sales.csv --target churned --time date --every month",
        "\n{0}\nReport: {0.out}/retraining.html",
    ),
    "generate": Verb(
        _generate,
        "write a synthetic stream with known drift points",
        "sea --out data --drift gradual --seed 1",
    ),
    "serve": Verb(
        _serve,
        "run a competition on this machine",
        "--data data/feedback --final-data data/final --teams teams.txt --out cup",
        "Stopped. Everything is kept in {0}, and the same command resumes.",
    ),
    "submit": Verb(
        _submit,
        "send a submission to a `driftcup serve`, and wait for its score",
        "my_submission --server https://cup.example.org",
        "{0}",
    ),
    "bundle": Verb(
        _bundle, "write a competition for Codabench or CodaLab", "--data data --out competition.zip"
    ),
    "publish": Verb(
        _publish,
        "upload a bundle to Codabench, and try the baselines on it",
        "competition.zip --server https://www.codabench.org",
        "\n{0}",
    ),
    "collect": Verb(
        _collect,
        "download the standing submissions and the leaderboard",
        "--server https://www.codabench.org --competition 123 --out finalists",
        "{0}",
    ),
    "compare": Verb(
        _compare,
        "rank submissions and settings over datasets and seeds",
        "baselines/* sample_code_submission:strategy=base,add-new --data sample_data --out ranking",
        "\n{0}\nReport: {0.out}/leaderboard.html\nA page for each entry: {0.out}/feedback",
    ),
    "init": Verb(_init, "write a starting kit", "my_kit"),
}
