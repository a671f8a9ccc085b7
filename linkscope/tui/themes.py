"""Colours. Text is styled with the 16 terminal colours, and each theme says what those look like."""

from __future__ import annotations

import locale
import os
from dataclasses import replace

from rich.segment import Segment
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import BUILTIN_THEMES, Theme

THEMES = (
    Theme(
        "dark",
        primary="#7aa2f7",
        foreground="#c8d0e8",
        background="#16181f",
        surface="#1d2029",
        panel="#2a3148",
        variables={"frame": "#3d4460"},
    ),
    Theme(
        "light",
        primary="#2b5cc4",
        foreground="#24292f",
        background="#fbfaf7",
        surface="#f0eee8",
        panel="#d9e2f5",
        dark=False,
        variables={"frame": "#b4b8c2"},
    ),
    replace(
        BUILTIN_THEMES["ansi-dark"],
        name="terminal",
        primary="ansi_bright_blue",
        variables={**BUILTIN_THEMES["ansi-dark"].variables, "frame": "ansi_default"},
    ),
)
_ASCII_FOR_SIGNS = {
    **str.maketrans("╭╮╰╯┏┓┗┛├└─━│┃✗✓·…›▌", "++++++++|`-=||x+.~>>"),
    **dict.fromkeys(map(ord, "▁▂▃▄▅▆▇█▏▎▍▋▊▉"), ord(" ")),  # scrollbars, which their colours still show
}


def _palette(background: str, foreground: str, colours: str) -> TerminalTheme:
    ansi_colours = [Color.parse(colour).rgb for colour in colours.split()]
    return TerminalTheme(Color.parse(background).rgb, Color.parse(foreground).rgb, ansi_colours)


DARK_PALETTE = _palette("#16181f", "#c8d0e8", "#16181f #f7768e #9ece6a #e0af68 #7aa2f7 #bb9af7 #7dcfff #c8d0e8")
LIGHT_PALETTE = _palette("#fbfaf7", "#24292f", "#24292f #c4243b #1a7f37 #9a6700 #2b5cc4 #8250df #0e7490 #6e7781")


def wants_no_colour() -> bool:
    return bool(os.environ.get("NO_COLOR"))


def default_theme() -> str:
    has_many_colours = "256" in os.environ.get("TERM", "") or bool(os.environ.get("COLORTERM"))
    return "dark" if has_many_colours and not wants_no_colour() else "terminal"


def locale_is_plain() -> bool:
    """Python turns the C locale into C.UTF-8 for itself, which says nothing of what the terminal can show."""
    character_type = os.environ.get("LC_CTYPE", "").replace("C.UTF-8", "")
    chosen = os.environ.get("LC_ALL") or character_type or os.environ.get("LANG")
    return chosen in ("C", "POSIX") or locale.nl_langinfo(locale.CODESET) != "UTF-8"


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=_as_ascii(segment.text)) for segment in segments]


def _as_ascii(text: str) -> str:
    return text.translate(_ASCII_FOR_SIGNS).encode("ascii", "replace").decode()
