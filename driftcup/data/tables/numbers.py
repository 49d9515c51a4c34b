"""Reading numbers as people spell them. What is ambiguous is never guessed."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NOT_AVAILABLE = r"(?i)^(n/?a|nan|null|none|#n/a|\?|-|–|—|\.)$"
IDENTIFIER = r"^0\d+$|^[+-]?\d{16,}([.,]0+)?$"  # a float would lose its zeros or its last digits
UNIT = r"^[$€£¥₹]\s?|[\s\x{a0}\x{202f}]?[$€£¥₹%]$"
_GROUP_GAP = r"[ '’\x{a0}\x{202f}]"


class AmbiguousError(Exception):
    """A column can be read in two ways. The arguments are the index of a value and the remedy."""


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    """Tell which values match a regular expression."""
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def number_pattern(decimal: str) -> str:
    """Return what a number looks like with this decimal mark; the other may group thousands."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"\d+|[1-9]\d{{0,2}}(({group}|{_GROUP_GAP})\d{{3}})+"
    if decimal == ".":
        whole += r"|[1-9]\d?(,\d\d)+,\d{3}"  # as in India
    digits = rf"(({whole})({point}\d*)?|{point}\d+)([eE][+-]?\d+)?"
    amount = rf"([$€£¥₹]\s?[−-]?)?({digits}|(?i:inf|infinity))({_GROUP_GAP}?[$€£¥₹%])?"
    loss = rf"[$€£¥₹]?\s?\({amount}\)|{amount}-"  # as accountants write it
    return rf"^([+−-]?{amount}|{loss})$"


def decimal_evidence(values: pa.Array) -> str:
    """Return the decimal mark under which alone these values are all numbers, if there is one."""
    fits = [mark for mark in ".," if matches(values, number_pattern(mark)).all()]
    return fits[0] if len(fits) == 1 else ""


def read_numbers(values: pa.Array, decimal: str) -> np.ndarray:
    """Return each value as a float, or NaN where it is not a number."""
    marks = decimal or ".,"
    good = {mark: matches(values, number_pattern(mark)) for mark in marks}
    mark = max(marks, key=lambda candidate: good[candidate].sum())
    if len(marks) == 2 and good["."].sum() == good[","].sum():
        doubtful = good[mark] & matches(values, "[.,]")
        if doubtful.any():
            raise AmbiguousError(
                int(doubtful.argmax()),
                "its mark may be decimal or may group thousands; say which is the decimal mark "
                "with --decimal . or --decimal ,",
            )
    plain = values.filter(good[mark])
    if mark == "," or matches(plain, r"[^\d.eE+-]|-$").any():
        plain = pc.replace_substring_regex(plain, r"[−(]", "-")
        plain = pc.replace_substring_regex(plain, r"^(.*)-$", r"-\1")
        plain = pc.replace_substring_regex(plain, rf"[^\da-zA-Z{mark}+-]", "")
        plain = pc.replace_substring_regex(plain, r"^[+-]+-", "-")
        plain = pc.replace_substring(plain, mark, ".")
    numbers = np.full(len(values), np.nan)
    numbers[good[mark]] = pc.cast(plain, pa.float64()).to_numpy()
    return numbers
