"""Finding fonts for the symbols of a word list, and labels for those that cannot be drawn."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT_FONT = "DejaVu Sans"
OPEN_BOX = "\u2423"
DOTTED_CIRCLE = "\u25cc"


@cache
def load_supported_characters(family: str) -> frozenset[str]:
    """Return the characters that the font `family` can draw."""
    try:
        font = FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    except (OSError, RuntimeError):
        return frozenset()
    # A bitmap font cannot be scaled, and a "last resort" font has only placeholder glyphs.
    if not font.scalable or font.num_fixed_sizes or "resort" in family.lower():
        return frozenset()
    return frozenset(map(chr, font.get_charmap()))


def select_font_families(symbols: Iterable[str]) -> list[str]:
    """Return the default font, followed by installed fonts that cover more of `symbols`."""
    families = [DEFAULT_FONT]
    missing_symbols = set(symbols) - load_supported_characters(DEFAULT_FONT)
    for family in sorted(font_manager.get_font_names()):
        if not missing_symbols:
            break
        if missing_symbols & load_supported_characters(family):
            families.append(family)
            missing_symbols -= load_supported_characters(family)
    return families


def label(symbol: str) -> str:
    """Return visible text for `symbol` in a plot: its code point if no selected font has it."""
    if symbol == " ":
        return OPEN_BOX
    category = unicodedata.category(symbol)
    families = matplotlib.rcParams["font.family"]
    has_glyph = any(symbol in load_supported_characters(family) for family in families)
    if category.startswith("C") or not has_glyph:
        return f"U+{ord(symbol):04X}"
    if category.startswith("M"):
        return DOTTED_CIRCLE + symbol
    return symbol
