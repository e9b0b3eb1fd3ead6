"""A small copy of the figures' font, which makes a PDF several times as quick to write.

matplotlib cuts each PDF's font down to the characters in use, and for that reads all 6,000 glyphs
of DejaVu Sans and their layout tables every time. Other characters still come from the whole font.
"""

import atexit
import tempfile
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager

WHOLE_FONT = "DejaVu Sans"
_CHARACTERS = "".join(map(chr, range(32, 127))) + "−–×→†…±"


@cache
def small_font() -> str:
    """Registers it with matplotlib, and gives its name."""
    options = subset.Options(layout_features=["kern"], glyph_names=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GSUB", "MATH"]
    cutter, name = subset.Subsetter(options), f"{WHOLE_FONT} Basic"
    cutter.populate(text=_CHARACTERS)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    file = str(Path(folder.name, "basic.ttf"))
    with subset.load_font(str(font_manager.findfont(WHOLE_FONT)), options) as font:
        cutter.subset(font)
        subset.save_font(font, file, options)
    entry = font_manager.FontEntry(fname=file, name=name, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return name
