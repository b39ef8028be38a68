import pytest
from tokenizers import Tokenizer

from damagemap.plugins.text.reports import backbone

TEXTS = [
    "two feet of water in our living room",
    "banjir ｓｅｔｉｎｇｇｉ ½ m\u00a0di rumah 🌊🫠 \U000e0101",
    "家が浸水しました น้ำท่วมบ้าน <pad> <mask>",
    "",
]


@pytest.fixture(scope="module")
def reference():
    tokenizer = Tokenizer.from_file(str(backbone.backbone_file("tokenizer.json")))
    tokenizer.encode_special_tokens = True
    return tokenizer


@pytest.mark.parametrize("text", TEXTS)
def test_the_whole_tokenizer_and_one_for_a_single_text_are_the_backbones(reference, text):
    expected = reference.encode(text)
    for tokenizer in (backbone._tokenizer(None), backbone._tokenizer(text)):
        found = tokenizer.encode(text)
        assert (found.ids, found.offsets) == (expected.ids, expected.offsets)
