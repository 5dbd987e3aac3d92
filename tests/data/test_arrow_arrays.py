import random

import pytest

from protocolkit.data.arrow_arrays import PADDING, build_text_array, contains_character, rank_texts, trim_texts


@pytest.mark.parametrize("prefix", ["", "P", "1.2.840.113619.", "é"])
@pytest.mark.parametrize("max_length", [0, 3, 8, 9, 20])
def test_rank_texts_follows_byte_order(prefix, max_length):
    generator = random.Random(max_length)
    texts = [
        prefix + "".join(generator.choices("aé\0", [8, 1, 1], k=generator.randint(0, max_length))) for _ in range(300)
    ]
    for sample in (texts, [*texts, "", *texts], texts[:1], []):
        ordered = sorted(set(sample), key=str.encode)
        assert rank_texts(build_text_array(["left out", *sample])[1:]).tolist() == list(map(ordered.index, sample))


@pytest.mark.parametrize("space", PADDING)
def test_trim_texts_strips_single_padded_text(space):
    assert trim_texts(build_text_array(["a", f"b{space}", "c"])).to_pylist() == ["a", "b", "c"]


def test_contains_character_searches_only_slice():
    texts = build_text_array(["1,5", "2", "3,5", "4"])
    assert contains_character(texts[1:], ",").tolist() == [False, True, False]
    assert contains_character(texts[1:2], ",").tolist() == [False]
