import numpy as np

from kappalab.calc.agreement.comparison import change
from kappalab.calc.codes import FAIL, NONE, PASS, PENDING
from kappalab.report.sections import changes


def test_a_diff_marks_whole_words_and_keeps_markup_as_text():
    assert changes.diff_html("No <b>ship.", "No <b>ship or shop.") == (
        '<p class="diff">No &lt;b&gt;ship<ins> or shop</ins>.</p>'
    )


def test_both_sides_count_the_same_rows_and_the_others_are_named():
    lines = [(PASS, PASS, PASS)] * 30 + [(PASS, FAIL, FAIL)] * 20
    lines += [(PASS, NONE, FAIL), (NONE, FAIL, FAIL), (FAIL, PENDING, FAIL), (PASS, FAIL, NONE)]
    found = change(*np.array(lines, np.int8).T, among=np.full(len(lines), True))
    assert found.before.counts.n_labeled == found.after.counts.n_labeled == 50
    said = " ".join(changes.sentences(found))
    assert "2 rows with no verdict, 1 of which had one before" in said
    assert "1 row not yet judged" in said
    assert changes.sentences(found, since=1)[0] == (
        "Compared with version 1, this version fixes 20 of 50 working rows and breaks 0."
    )
    assert "is real" not in said
    assert "The gain is real." in changes.sentences(found, held_out=True)
