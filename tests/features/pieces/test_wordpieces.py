import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from biomtdnn import BiomtdnnError
from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import MAX_CHARACTERS
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import WordPieces
from tests.tiny import EXAMPLES


@pytest.fixture(params=["bert", "roberta"])
def tokenizer(request, encoder):
    return AutoTokenizer.from_pretrained(encoder(request.param))


@pytest.mark.parametrize("limit", [26, 512])
def test_pieces_are_the_stock_tokenizers_with_the_premise_cut_first(tokenizer, limit):
    pieces = WordPieces(tokenizer, limit).encode(EXAMPLES)
    for row, example in enumerate(EXAMPLES):
        stock = tokenizer(example.first, example.second, truncation="only_first", max_length=limit)
        assert pieces.ids[row].tolist() == stock.input_ids
        assert pieces.first_lengths[row] == stock.input_ids.index(tokenizer.sep_token_id) + 1
        assert pieces.truncated[row] == (len(tokenizer(example.first, example.second).input_ids) > limit)
    assert pieces.truncated.any() == (limit == 26)


def test_two_overlong_texts_both_keep_a_part(tokenizer):
    pieces = WordPieces(tokenizer, 40).encode([Example("1", "fever " * 50_000, "cough " * 50_000)])
    assert len(pieces.ids[0]) == 40
    assert "fever" in tokenizer.decode(pieces.ids[0]) and "cough" in tokenizer.decode(pieces.ids[0])


def test_a_special_token_in_a_note_stays_text(tokenizer):
    plain, marked = (Example("1", f"fever {mark} cough", "ill") for mark in ("and", tokenizer.sep_token))
    ids = WordPieces(tokenizer, 64).encode([plain, marked]).ids
    assert (ids[1] == tokenizer.sep_token_id).sum() == (ids[0] == tokenizer.sep_token_id).sum()


def test_padding_in_the_tokenizer_file_is_ignored(tokenizer):
    tokenizer.backend_tokenizer.enable_padding(length=128, pad_id=tokenizer.pad_token_id)
    assert tokenizer.pad_token_id not in WordPieces(tokenizer, 512).encode(EXAMPLES).ids.values


def test_a_text_past_the_limit_is_refused(tokenizer):
    with pytest.raises(BiomtdnnError, match="Example big has a text of over 1,000,000"):
        WordPieces(tokenizer, 64).encode([Example("big", "a" * (MAX_CHARACTERS + 1), "b")])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_packed_batch_holds_each_real_token_once(tokenizer, device):
    pieces = WordPieces(tokenizer, 512).encode(EXAMPLES)
    rows = np.random.default_rng(0).permutation(len(EXAMPLES))
    packed = pack(pieces, rows, torch.device(device))
    assert packed.ids.tolist() == [piece for row in rows for piece in pieces.ids[row]]
    assert packed.token_of_slot[packed.slot_of_token].tolist() == list(range(len(packed.ids)))
    assert (len(packed.blocks) > 1) == (device == "cpu")
