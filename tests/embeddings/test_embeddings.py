import gzip
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.core.errors import UserError
from pipeline.data.tokenizers import TOKENIZERS
from pipeline.data.tokens import Tokens
from pipeline.embeddings.cache import PieceCache
from pipeline.embeddings.encoder import FrozenEncoder
from pipeline.embeddings.glove import read_glove
from pipeline.embeddings.static import static_vectors
from pipeline.embeddings.vectors import UNKNOWN, WordVectors
from pipeline.embeddings.windows import windows
from tests.support import TINY_BERT


def line(word, value):
    return f"{word} " + " ".join([str(value)] * 300) + "\n"


GLOVE = line("the", 1) + line("The", 2) + line("at name", 3) + line("at", 4) + line("unused", 5)


@pytest.mark.parametrize("form", ["text", "windows", "zip", "gzip", "folder"])
def test_glove_is_cut_to_the_vocabulary_in_lower_case(tmp_path, form):
    path = tmp_path / "glove.txt"
    saved = GLOVE.replace("\n", "\r\n").encode("utf-8-sig") if form == "windows" else GLOVE.encode()
    path.write_bytes(saved)
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.write(path, "glove.txt")
    (tmp_path / "glove.txt.gz").write_bytes(gzip.compress(saved))
    packed = {"zip": tmp_path / "glove.zip", "gzip": tmp_path / "glove.txt.gz", "folder": tmp_path}
    vectors = read_glove(packed.get(form, path), ["The", "at", "zyx"])
    assert vectors.words == ["the", "at", UNKNOWN]
    assert vectors.look_up(["THE", "at"])[:, 0].tolist() == [1, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(GLOVE[:-40], "line 5 is cut short"), (line("the", "x"), "not a number"), ("", "holds no")],
)
def test_a_bad_vector_file(tmp_path, content, cause):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(UserError, match=f"v.txt: .*{cause}"):
        read_glove(tmp_path / "v.txt", ["the"])


def test_a_word_with_only_capitalised_forms_takes_the_first(tmp_path):
    entries = {"Éire": 1, "Usk": 2, "USK": 3, "Bath": 4, "bath": 5}
    (tmp_path / "v.txt").write_text("".join(map(line, entries, entries.values())), "utf-8")
    words = ["éire", "USK", "Bath"]
    assert read_glove(tmp_path / "v.txt", words).look_up(words)[:, 0].tolist() == [1, 2, 5]


def test_words_that_glove_lacks_share_one_vector_also_once_stored(tmp_path):
    (tmp_path / "v.txt").write_text(GLOVE)
    read_glove(tmp_path / "v.txt", ["the", "zyx"]).save(tmp_path / "stored")
    first, other = WordVectors.load(tmp_path / "stored").look_up(["zyx", "never seen"])
    assert (first == other).all() and first.std() == pytest.approx(0.38, abs=0.04)


def test_a_table_without_the_shared_row_gives_each_unknown_word_its_own_vector():
    vectors = WordVectors(np.empty((0, 300)))
    first, other, again = vectors.look_up(["zyx", "wvu", "ZYX"])
    assert (first == again).all() and (first != other).any()
    assert first.std() == pytest.approx(0.38, abs=0.04)


@pytest.mark.slow
def test_static_vectors_average_a_words_pieces(tmp_path):
    static_vectors(TINY_BERT).save(tmp_path)
    vectors = WordVectors.load(tmp_path)
    table = vectors.table.astype(np.float32)
    assert table.std() == pytest.approx(0.38, abs=1e-3) and abs(table.mean(0)).max() < 1e-2
    pieces = vectors.tokenizer.encode("farrowgate", add_special_tokens=False).ids
    assert len(pieces) > 1
    assert np.allclose(vectors.look_up(["Farrowgate"])[0], table[pieces].mean(0))


@given(st.integers(0, 3_000), st.integers(2, 600))
def test_windows_keep_each_piece_once(pieces, size):
    found = windows(pieces, size)
    assert [p for w in found for p in range(w.keep_from, w.keep_to)] == list(range(pieces))
    assert all(w.start <= w.keep_from <= w.keep_to <= w.stop <= w.start + size for w in found)
    assert (len(found) == 1) == (pieces <= size)


@pytest.mark.parametrize("tokenization", TOKENIZERS)
@pytest.mark.slow
def test_pieces_line_up_with_tokens_past_512(tmp_path, tokenization):
    encoder = FrozenEncoder(TINY_BERT)
    long = " ".join(f"Farrowgate's {n}-yard café" for n in range(150))
    texts = ["", "short \u200b one", long]
    encoder.write_cache(texts, tmp_path)
    cache, tokens = PieceCache.load(tmp_path), Tokens.of(texts, TOKENIZERS[tokenization])
    rows = cache.last_pieces(tokens)
    assert rows[: tokens.first[2]].tolist() == [0, 1, 1, 2]  # no piece: the one before stands in

    encoding = encoder.tokenizer.encode(long, add_special_tokens=False)
    pieces = rows[tokens.first[2] :] - cache.first[2]
    assert len(encoding.ids) > 1_024
    assert pieces.tolist() == [encoding.char_to_token(end - 1) for _, end in tokens.offsets_of(2)]
    for window in windows(len(encoding.ids), 510):
        ids = torch.tensor([[101, *encoding.ids[window.start : window.stop], 102]])
        bare = encoder.model(ids).last_hidden_state[0, 1:-1].detach().numpy()
        expected = bare[window.keep_from - window.start : window.keep_to - window.start]
        stored = cache.vectors[cache.first[2] :][window.keep_from : window.keep_to]
        assert np.allclose(stored, expected, atol=5e-3)


def test_any_encoder_gives_each_token_its_last_piece(any_encoder):
    encoder = FrozenEncoder(any_encoder)
    texts = ["A café  sold 1,200 🦦-shaped buns.", "Why?"]
    cache, tokens = encoder.encode(texts), Tokens.of(texts, TOKENIZERS["kept"])
    rows = np.split(cache.last_pieces(tokens), tokens.first[1:-1])
    for index, text in enumerate(texts):
        encoding = encoder.tokenizer.encode(text)
        bare = encoder.model(torch.tensor([encoding.ids])).last_hidden_state[0].detach().numpy()
        pieces = [encoding.char_to_token(end - 1) for _, end in tokens.offsets_of(index)]
        assert np.allclose(cache.vectors[rows[index]], bare[pieces], atol=5e-3)
    assert encoder.window == (8_190 if encoder.model.config.model_type == "modernbert" else 510)


@pytest.mark.slow
def test_a_model_with_a_decoder_is_refused(tmp_path):
    import transformers

    config = transformers.T5Config(vocab_size=8, d_model=4, d_kv=2, d_ff=4, num_layers=1)
    transformers.T5Model(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(TINY_BERT).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="t5 model, not a text encoder"):
        FrozenEncoder(str(tmp_path))


def test_an_encoder_that_is_not_there(tmp_path):
    with pytest.raises(UserError, match="could not load the encoder"):
        FrozenEncoder(str(tmp_path))
