"""Find the examples in a Markdown page, and run them as a reader would.

Every ``python`` and ``sh`` block is run, unless a comment on the line before it says otherwise:

- ``<!-- file: PATH -->``: the block is saved as that file.
- ``<!-- not run: REASON -->``: the block is only compiled, or its command lines parsed.
- ``<!-- output -->``, before a ``text`` block: the last block that ran must have printed this.
  ``...`` stands for any lines, or for the rest of a line. Decimal numbers may differ a little.
"""

import contextlib
import io
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

DECIMAL = r"-?\d+\.\d+"
TOLERANCE = 0.02  # the versions of LightGBM and scikit-learn give slightly different scores


@dataclass(frozen=True)
class Block:
    """A fenced block, with the marker and the argument of the comment before it."""

    place: str
    language: str
    text: str
    marker: str
    argument: str


def read_blocks(page):
    """Return a page's fenced blocks, in order."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    blocks = []
    for before, token in zip(tokens, tokens[1:]):
        if token.type != "fence":
            continue
        comment = re.fullmatch(r"<!-- (.*) -->\s*", before.content)
        marker, _, argument = (comment[1] if comment else "").partition(": ")
        place = f"{page.name}, line {token.map[0] + 1}"
        blocks.append(Block(place, token.info, token.content, marker, argument))
    return blocks


def driftcup_arguments(script):
    """Return the arguments of each ``driftcup`` command in a shell script."""
    lines = script.replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines]
    return [words[1:] for words in commands if words[:1] == ["driftcup"]]


def run_blocks(blocks):
    """Run blocks in the working folder. The Python ones share their variables."""
    variables = {}
    printed = ""
    for block in blocks:
        if block.marker == "file":
            path = Path(block.argument)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text, encoding="utf-8")
        elif block.marker == "output":
            assert shows(block.text, printed), f"{block.place} should show:\n{printed}"
        elif block.marker == "not run":
            continue
        elif block.language == "python":
            printed = run_python(block, variables)
        elif block.language == "sh":
            printed = run_shell(block)


def run_python(block, variables):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(block.text, block.place, "exec"), variables)
    return output.getvalue()


def run_shell(block):
    done = subprocess.run(
        ["sh", "-ec", block.text], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{block.place} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def shows(shown, printed):
    """Tell whether the output that a page shows is what was printed."""
    lines = [" ".join(line.split()) for line in shown.splitlines() if line.strip()]
    pattern = "".join(r"(?:.*\n)*" if line == "..." else _pattern(line) for line in lines)
    actual = "".join(f"{' '.join(line.split())}\n" for line in printed.splitlines() if line.strip())
    match = re.fullmatch(pattern, actual)
    if not match:
        return False
    pairs = zip(re.findall(DECIMAL, shown), match.groups())
    return all(abs(float(expected) - float(found)) <= TOLERANCE for expected, found in pairs)


def _pattern(line):
    words = re.split(DECIMAL, line.removesuffix(" ..."))
    ending = " .*\n" if line.endswith(" ...") else "\n"
    return f"({DECIMAL})".join(map(re.escape, words)) + ending
