"""The one look of every figure."""

import seaborn as sns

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
    sns.set_theme(
        context="notebook",
        style="ticks",
        palette=[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK],
        font_scale=0.9,
        rc={
            "figure.figsize": (7.0, 3.8),
            "figure.dpi": 130,
            "figure.constrained_layout.use": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "font.family": "DejaVu Sans",
            "image.cmap": SEQUENTIAL,
            "legend.frameon": False,
        },
    )
