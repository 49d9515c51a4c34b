"""The ``driftcup`` command. Each verb's options are passed on to the function of its name."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import Any

import driftcup
from driftcup_ingestion.cli import guarded
from driftcup_ingestion.settings import add_options, parse_params

Options = dict[str, Any]


class Parser(argparse.ArgumentParser):
    """A parser that answers a mistyped option with the valid ones."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse, refusing what is unknown here, where the valid options are at hand."""
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            valid = [name for name in self._option_string_actions if name.startswith("--")]
            self.error(f"unknown argument {unknown[0]}; the options are {', '.join(valid)}")
        return parsed, unknown


def main(argv: Sequence[str] | None = None) -> int:
    """Run a verb. Exit 0 on success, 1 if a submission or check failed, 2 on unusable input."""
    parser = Parser(prog="driftcup", description=str(driftcup.__doc__).splitlines()[0])
    parser.add_argument("--version", action="version", version=driftcup.__version__)
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for declare, act, summary, example in VERBS:
        verb = verbs.add_parser(
            act.__name__.lstrip("_"),
            help=summary,
            description=summary,
            epilog=f"example:\n  driftcup {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        declare(verb)
        verb.set_defaults(act=act)
    if not (sys.argv[1:] if argv is None else argv):
        parser.print_help()
        return 2
    # An option that was not given leaves the function's own default in force.
    options = {k: v for k, v in vars(parser.parse_args(argv)).items() if v is not None}
    return guarded(lambda: options.pop("act")(options))


def _add_force(parser: Parser) -> None:
    parser.add_argument("--force", action="store_true", help="replace what is there already")


def _declare_run(parser: Parser) -> None:
    add = parser.add_argument
    add("submission", nargs="?", help="a folder or zip with model.py (default: the sample)")
    add("--data", metavar="DIR", help="a dataset or a folder of them (default: the sample data)")
    add("--out", metavar="DIR", help="for predictions and scores (default: driftcup_output)")
    add_options(parser)


def _run(options: Options) -> int:
    result = driftcup.run(params=parse_params(options.pop("set")), **options)
    print(f"\n{result}\nReport: {result.out / 'scores' / 'detailed_results.html'}")
    return 0 if result.ok else 1


def _declare_generate(parser: Parser) -> None:
    add = parser.add_argument
    add("kind", help="stagger, stagger-inverted, sea, hyperplane or clicks")
    add("--out", required=True, metavar="DIR", help="the dataset is written to DIR/NAME")
    add("--rows", type=int, metavar="N", help="rows in all (default: 20000)")
    add("--batches", type=int, metavar="N", help="the training batch included (default: 10)")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--drift", help="abrupt, gradual, recurring or none")
    add("--drift-at", type=int, nargs="+", metavar="ROW", help="default: at each quarter")
    add("--noise", type=float, metavar="SHARE", help="share of labels to flip")
    add("--name", help="the dataset's name (default: the kind)")
    add("--time-budget", type=float, metavar="S", help="seconds for a submission (default: 300)")
    _add_force(parser)


def _generate(options: Options) -> int:
    print(f"Wrote {driftcup.generate(**options)}")
    return 0


def _declare_compare(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "submissions",
        nargs="+",
        metavar="SUBMISSION",
        help="a folder or zip; PATH:KEY=A,B enters it once for each value of a --set key",
    )
    add("--data", required=True, metavar="DIR", help="a dataset or a folder of them")
    add("--out", required=True, metavar="DIR", help="keeps the runs; the same command resumes")
    add("--seeds", type=int, metavar="N", help="run seeds 0 to N-1 (default: 1)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--workers", type=int, metavar="N", help="runs at once (default: as cores allow)")
    where("--scheduler", metavar="ADDRESS", help="use this Dask cluster")
    add("--retry-failed", action="store_true", help="run again what failed last time")
    add_options(parser, seed=False)


def _compare(options: Options) -> int:
    result = driftcup.compare(params=parse_params(options.pop("set")), **options)
    print(f"\n{result}\nReport: {result.out / 'leaderboard.html'}")
    return 0 if result.ok else 1


VERBS: list[tuple[Callable[[Parser], None], Callable[[Options], int], str, str]] = [
    (
        _declare_run,
        _run,
        "run a submission on datasets and score it",
        "run my_model --data sample_data/flights --time-budget 60",
    ),
    (
        _declare_generate,
        _generate,
        "write a synthetic stream with known drift points",
        "generate sea --out data --drift gradual --seed 1",
    ),
    (
        _declare_compare,
        _compare,
        "rank submissions and settings over datasets and seeds",
        "compare baselines/static sample_code_submission:strategy=base,add-new "
        "--data sample_data --out comparison",
    ),
]
