"""Formatting keeps meaning and comments, and is done after one pass.

REVL_FUZZ_ROUNDS sets how many sources are tried, and REVL_PROPERTY_SEED which ones.
"""

import json
import random
import re

import pytest

import revl
from revl import ir
from revl.formatter import format_source
from revl.source import Source
from revl.syntax.concrete import comments_between
from revl.syntax.parser import parse_leniently
from tests.properties.sagas import DECLARATIONS, sagas
from tests.properties.sampling import SEED, sample
from tests.properties.test_fuzz import ROUNDS, damaged, revl_sources
from tests.support.cli import EXAMPLES

GAPS = [" "] * 12 + ["\n", "\n", "\t ", "\n\n\n", " // #\n", "\n// #\n", "\n\n// #\n\n"]


def source_of(text):
    return Source(name="saga.revl", path="saga.revl", text=text)


def respaced(text, chance):
    """Other gaps between the same tokens, with numbered comments."""
    pieces, end, rate = [], 0, chance.choice([0.02, 0.2, 1])
    for token in parse_leniently(source_of(text)).tokens:
        gap = text[end : token.span.start]
        is_free = not token.type.startswith(("TEMPLATE_", "_HOLE_OPEN"))
        if is_free and chance.random() < rate:
            gap = chance.choice(GAPS).replace("#", str(end))
        pieces += gap, token.span.text
        end = token.span.end
    return "".join(pieces)


def comments(text):
    tokens = parse_leniently(source_of(text)).tokens
    return sorted(each.text.rstrip() for each in comments_between(tokens))


def meaning(text):
    """The IR with no places in it, or None if it has errors."""
    try:
        dumped = json.dumps(ir.dump(revl.compile_source(text)))
    except revl.RevlError:
        return None
    return re.sub(r"saga\.revl:\d+(:\d+)?", "", dumped)


def whole_sources():
    sources = sorted(kept + text for kept, text in revl_sources())
    yield from random.Random(SEED).sample(sources, min(len(sources), ROUNDS // 12))
    yield from (path.read_text("utf-8") for path in sorted(EXAMPLES.rglob("*.revl")))


def random_sources():
    cases = sample(sagas(), ROUNDS // 50)
    return (DECLARATIONS + case.source.replace("§", "") for case in cases)


def damaged_sources():
    return damaged([("", text) for _, text in revl_sources()], ROUNDS // 2)


@pytest.mark.slow
@pytest.mark.parametrize("sources", [whole_sources, random_sources, damaged_sources])
def test_formatting_keeps_the_ir_and_comments_and_is_stable(sources):
    chance, tried = random.Random(SEED), 0
    for original in sources():
        text = respaced(original, chance)
        if parse_leniently(source_of(text)).errors:
            continue
        tried += 1
        try:
            once = format_source(source_of(text))
            assert format_source(source_of(once)) == once
            assert comments(once) == comments(text)
            assert meaning(once) == meaning(text)
        except Exception as error:
            error.add_note(text)
            raise

    assert tried >= 10
