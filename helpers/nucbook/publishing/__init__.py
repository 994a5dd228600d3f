"""From notebooks to a rendered book: the steps behind the ``nucbook`` command."""

import re
import sys

# nbformat's jsonschema spends 0.7 s on this optional grammar of web addresses, which no notebook
# needs. None makes its import fail at once.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

#: The environment of a build's kernels: no progress bars, no widgets, and no false claim.
UNWATCHED = {
    "NUCBOOK_RENDERING": "1",
    "NUCBOOK_STRICT": "1",
    "TQDM_DISABLE": "1",
    "JUPYTER_PREFER_ENV_PATH": "1",
    # Our matrices are small, and idle threads of two kernels would spin against each other.
    "OPENBLAS_NUM_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
}


class BuildError(Exception):
    """A fault that the reader can mend. Its message is shown without a traceback."""


def without_colours(text: str) -> str:
    """A program's output without the codes that colour it in a terminal."""
    return re.sub(r"\x1b\[[\d;]*m", "", text)
