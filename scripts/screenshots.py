"""Write screenshots/ from the real app: `make screenshots`."""

import asyncio
import re

from linkscope import demo
from tests.toolkit import ROOT
from tests.tui.driver import explorer

SMALL, LARGE = (80, 24), (160, 40)
SHOTS = {
    "explorer": ("demo", LARGE, "dark", []),
    "explorer-80x24": ("demo", SMALL, "dark", []),
    "explorer-light": ("demo", SMALL, "light", ["i"]),
    "fixes": ("demo", SMALL, "dark", ["f"]),
    "mended": ("demo", SMALL, "dark", ["i", "a", "enter"]),
    "step-through": ("demo", SMALL, "dark", ["n", "j", "j", "j"]),
    "lesson": ("weak-copy", SMALL, "dark", ["h"]),
}


async def main():
    folder = ROOT / "screenshots"
    folder.mkdir(exist_ok=True)
    for name, (lesson, size, theme, keys) in SHOTS.items():
        async with explorer(
            demo.path_of(lesson), size=size, theme=theme, cached=False, reopening_words=("demo",)
        ) as screen:
            await screen.press(*keys)
            picture = screen.app.export_screenshot(title="linkscope demo", simplify=True)
        # It should fetch no font from the network, join no signs into ligatures, and keep its spaces in any viewer.
        picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
        picture = picture.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas").replace(
            "<text ", '<text xml:space="preserve" '
        )
        (folder / f"{name}.svg").write_text(picture)


asyncio.run(main())
