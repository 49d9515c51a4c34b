"""The frame of an offline HTML page, and its tables. There are no scripts and no outside assets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

STYLE = """
.driftcup { font: 15px/1.45 system-ui, sans-serif; color: #1d2733; background: #fff;
  max-width: 56rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }
.driftcup h1 { font-size: 1.5rem; margin: 0 0 .3rem }
.driftcup h2 { font-size: 1.2rem; margin: 2rem 0 .3rem; padding-top: 1rem;
  border-top: 1px solid #d8dee6 }
.driftcup h3 { font-size: .95rem; margin: 1rem 0 .2rem }
.driftcup p { margin: .3rem 0 }
.driftcup a { color: #1f62b5; overflow-wrap: anywhere; display: inline-block; min-width: 6em }
.driftcup .quiet { color: #5b6777; font-size: .9em }
.driftcup .scroll { overflow-x: auto }
.driftcup table { border-collapse: collapse; margin: .6rem 0; min-width: 100%;
  font-variant-numeric: tabular-nums; overflow-wrap: normal }
.driftcup th, .driftcup td { padding: .3rem .5rem; text-align: left; vertical-align: top;
  border-bottom: 1px solid #e6eaef }
.driftcup th { font-size: .85em; color: #5b6777 }
.driftcup .failure, .driftcup .warning { padding: .5rem .8rem; margin: .6rem 0;
  border-left: 4px solid #c62f2f; background: #fdf1f1 }
.driftcup .warning { border-color: #c77700; background: #fff8ec }
.driftcup pre { white-space: pre-wrap; font-size: .82em; margin: .4rem 0 0 }
.driftcup summary { cursor: pointer; margin: .5rem 0; color: #1f62b5 }
.driftcup .chart { padding: .6rem .6rem 1.5rem 3rem }
.driftcup .pair { display: grid; gap: 0 1.5rem;
  grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)) }
.driftcup .chart svg { width: 100%; overflow: visible; display: block; font-size: 12px }
"""
_TURNS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


class Markup(str):
    """Text that is already HTML. Any other text is escaped on its way into a page."""


def tag(name: str, *content: object, **attributes: object) -> Markup:
    """Build an element. In attribute names ``_`` stands for ``-``, and ``class_`` for ``class``."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_text(value)}"'
        for key, value in attributes.items()
    )
    inner = "".join(part if isinstance(part, Markup) else _text(part) for part in content)
    return Markup(f"<{name}{pairs}>{inner}</{name}>")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """Build a table that scrolls sideways on a narrow screen."""
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body), class_="scroll")


def fragment(*content: object) -> Markup:
    """Wrap content with its style, for a notebook cell or a page."""
    return Markup(tag("style", Markup(STYLE)) + tag("div", *content, class_="driftcup"))


def document(title: str, *content: object) -> str:
    """Build a whole page."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f'{tag("title", title)}</head><body style="margin:0">{fragment(*content)}</body></html>\n'
    )


def format_score(score: float) -> str:
    """Write a score for people."""
    return f"{score:.4f}" if abs(score) < 1e7 else f"{score:.6g}"


def _text(value: object) -> str:
    """Escape text, without the marks that would mirror whatever follows it."""
    return escape(str(value).translate(_TURNS))
