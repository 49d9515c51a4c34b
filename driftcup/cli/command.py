"""The ``driftcup`` command. Each verb's options are passed on to the function of its name."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from typing import Any

import driftcup
from driftcup_ingestion import UsageError, guarded, parse_params

from .verbs import VERBS


class _ListingParser(argparse.ArgumentParser):
    """A parser that answers a mistyped option with the valid ones."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse, refusing what is unknown here, where the valid options are at hand."""
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            valid = [name for name in self._option_string_actions if name.startswith("--")]
            self.error(f"unknown argument {unknown[0]}; the options are {', '.join(valid)}")
        return parsed, unknown


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of every verb, which the manual's command reference is made from too."""
    parser = _ListingParser(prog="driftcup", description=str(driftcup.__doc__).splitlines()[0])
    parser.add_argument("--version", action="version", version=driftcup.__version__)
    subparsers = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name, verb in VERBS.items():
        verb.declare(
            subparsers.add_parser(
                name,
                help=verb.summary,
                description=f"{verb.summary[0].upper()}{verb.summary[1:]}.",
                epilog=f"example:\n  driftcup {name} {verb.example}",
                formatter_class=argparse.RawDescriptionHelpFormatter,
                allow_abbrev=False,
            )
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a verb. Exit 0 on success, 1 if a submission or check failed, 2 on unusable input."""
    parser = build_parser()
    if not (sys.argv[1:] if argv is None else argv):
        parser.print_help()
        return 2
    # An option that was not given leaves the function's own default in force.
    given = {k: value for k, value in vars(parser.parse_args(argv)).items() if value is not None}
    return guarded(lambda: _call(**given), given["verb"] in ("run", "compare", "publish"))


def _call(verb: str, **options: Any) -> int:
    if "set" in options:
        options["params"] = parse_params(options.pop("set"))
    if "kinds" in options:
        if not all("=" in pair for pair in options["kinds"]):
            raise UsageError("--kind takes COLUMN=KIND, such as --kind zip=categorical")
        options["kinds"] = dict(pair.rsplit("=", 1) for pair in options["kinds"])
    result = getattr(driftcup, verb)(**options)
    print(VERBS[verb].closing.format(result))
    return 0 if getattr(result, "ok", True) else 1
