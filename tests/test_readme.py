"""The README shows the figures that the build makes for the front page."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from nucbook.paths import SOURCES

HTML = Path(os.environ.get("NUCBOOK_HTML", SOURCES / "_build" / "html"))


def thumbnail(path):
    """So coarse that another platform's fonts and rounding do not show."""
    return np.asarray(Image.open(path).convert("RGB").resize((40, 16), Image.Resampling.BOX), float)


@pytest.mark.browser
def test_the_figures_of_the_readme_are_those_of_the_front_page():
    front = HTML / "book" / "index.html"
    images = BeautifulSoup(front.read_text(encoding="utf-8"), "html.parser").select("article img")
    readme = (SOURCES / "README.md").read_text(encoding="utf-8")
    copies = re.findall(r"!\[[^]]+\]\((\S+)\)", readme)
    assert len(copies) == 2
    for image, copy in zip(images, copies, strict=True):
        built = front.parent / image["src"]
        difference = np.abs(thumbnail(built) - thumbnail(SOURCES / copy))
        assert difference.max() < 25, f"Copy {built.resolve()} to {copy}."
