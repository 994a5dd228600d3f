"""The one look of every figure."""

from pathlib import Path

from matplotlib import style
from matplotlib.rcsetup import cycler

# The Okabe-Ito palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#222222"

#: A colour keeps its meaning throughout the book.
COLOURS = {
    "nn": GREEN,
    "np": BLUE,
    "pp": VERMILION,
    "data": BLACK,
    "MISR": BLUE,
    "DZ10": VERMILION,
    "ARD": GREEN,
    "liquid drop": ORANGE,
    "Nerlo-Pomorska": ORANGE,
}

#: Colour maps for signed and for positive quantities.
DIVERGING, SEQUENTIAL = "RdBu_r", "viridis"


def use_theme() -> None:
    """Set matplotlib's defaults. The page is 7.5 inches wide: a wider figure gets small labels."""
    palette = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK]
    colours = {"axes.prop_cycle": cycler(color=palette), "image.cmap": SEQUENTIAL}
    style.use([Path(__file__).with_suffix(".mplstyle"), colours])
