"""Nothing that an editor asks raises, however damaged the text."""

import random

import pytest

from revl.editor.analysis import analyse
from revl.editor.completion import completions
from revl.editor.hover import hover
from revl.editor.outline import flattened, outline
from tests.properties.sampling import SEED
from tests.properties.test_fuzz import ROUNDS, damaged, revl_sources


@pytest.mark.slow
def test_damaged_text_is_analysed_completed_and_hovered_over(tmp_path):
    chance, codes = random.Random(SEED), set()
    for text in damaged(revl_sources(), ROUNDS // 5):
        try:
            analysis = analyse(str(tmp_path / "a.revl"), text, {})
            codes |= {each.code for each in analysis.problems}
            assert "internal" not in codes, analysis.problems
            offset = max(0, len(analysis.source.text) - chance.randrange(200))
            hover(analysis, offset)
            completions(analysis.source, offset, {})
            for entry in flattened(outline(analysis.parsed.file)):
                assert entry.span.start <= entry.name.span.start < entry.span.end
        except Exception as error:
            error.add_note(text)
            raise

    assert {"SYNTAX", "G1", "T1"} <= codes
