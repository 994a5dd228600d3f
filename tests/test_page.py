import html

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from markdown_it import MarkdownIt
from myst_nb import glue

from nucbook.page import claim, plain, record, self_check


def test_a_readers_text_stays_text_in_markdown():
    text = "<script>x</script> *a* [b](c) `d` $e$ {role}`f` \\"
    rendered = MarkdownIt().renderInline(plain(text))
    assert "<" not in rendered
    assert html.unescape(rendered) == text


def test_a_failed_self_check_shows_its_hint(capsys):
    with self_check():
        raise AssertionError("Mind the sign.")
    assert "Mind the sign." in capsys.readouterr().out


def test_a_missing_return_is_named(capsys):
    with self_check(lambda x: None) as attempt:
        assert attempt(1).shape == (3,), "Mind the shape."
    assert "`return` missing" in capsys.readouterr().out


def test_a_false_claim_shows_its_numbers_live_and_stops_a_build(capsys, monkeypatch):
    depths = np.array([81.23456, 120.0])
    claim(depths > 0, "the wells are attractive")
    assert capsys.readouterr().out == ""
    claim(depths < 100, "the wells are shallow", depths=depths)
    assert "that the wells are shallow. Now depths = [81.23, 120]." in capsys.readouterr().out
    monkeypatch.setenv("NUCBOOK_STRICT", "1")
    with pytest.raises(AssertionError, match="the wells are shallow"):
        claim(depths < 100, "the wells are shallow")


def test_a_recorded_number_is_what_myst_nb_would_write(monkeypatch):
    monkeypatch.setenv("NUCBOOK_RENDERING", "1")
    InteractiveShell.instance()
    try:
        with capture_output() as shown:
            record(chi2=np.float64(1 / 3))
            glue("chi2", 1 / 3, display=False)
    finally:
        InteractiveShell.clear_instance()
    ours, theirs = shown.outputs
    assert (ours.data, ours.metadata) == (theirs.data, theirs.metadata)
