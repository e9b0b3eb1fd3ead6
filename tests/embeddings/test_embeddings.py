import gzip
import re
import zipfile
from collections import Counter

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
from pipeline.embeddings.glove import check_coverage, read_glove
from pipeline.embeddings.static import static_vectors
from pipeline.embeddings.vectors import UNKNOWN, WordVectors
from pipeline.embeddings.windows import windows
from tests.support import TINY_BERT


def line(word, value, width=300):
    return f"{word} " + " ".join([str(value)] * width) + "\n"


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


@pytest.mark.parametrize("width", [300, 50])
@pytest.mark.parametrize("header", ["", "3 {}\n", "999994 {}\n"])  # the last is left by `head`
@pytest.mark.parametrize("name", ["wiki.vec", "wiki.vec.zip", "wiki.vec.gz", "."])
def test_fasttext_and_word2vec_text_files(tmp_path, width, header, name):
    text = header.format(width) + line("3", 1, width) + line("the", 2, width) + line("a", 3, width)
    saved = text.replace("\n", " \r\n").encode("utf-8-sig")
    (tmp_path / "wiki.vec").write_bytes(saved)
    (tmp_path / "README.txt").write_text("Trained on an encyclopedia.")
    (tmp_path / "wiki.vec.gz").write_bytes(gzip.compress(saved))
    with zipfile.ZipFile(tmp_path / "wiki.vec.zip", "w") as archive:
        archive.writestr("wiki.vec", saved)
    found = read_glove(tmp_path / name, ["the", "3"]).look_up(["the", "3", "zyx"])
    assert found.shape == (3, width) and found[:2, -1].tolist() == [2, 1]


BINARY = b"1 300\nthe " + np.linspace(-1, 1, 300, dtype="<f4").tobytes() + b"\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GLOVE[:-40].encode(), "line 5 is cut short"),
        (b"1 300\n" + line("the", 1, 100).encode(), "line 2 .* not a word and 300 numbers"),
        ((line("a", 1) + line("the", "x")).encode(), "line 2 holds a value that is not a number"),
        (b"Not Found\n", "line 1 holds a value that is not a number"),
        (b"the\nof\n", "line 1 holds no numbers"),
        (b"", "holds no vectors"),
        (BINARY, "is binary"),
        (GLOVE.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_vector_file(tmp_path, content, cause):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(UserError, match=f"v.txt: .*{cause}"):
        read_glove(tmp_path / "v.txt", ["the"])


def test_a_zip_with_only_binary_vectors_is_called_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "v.zip", "w") as archive:
        archive.writestr("model.bin", BINARY)
    with pytest.raises(UserError, match="is binary"):
        read_glove(tmp_path / "v.zip", ["the"])


# By Zipf's law: the 29 commonest of these are half of the text, and the 300 commonest 83%.
COUNTS = Counter({f"W{rank}": 10_000 // rank for rank in range(1, 1_072)})


def with_ranks(ranks):
    return WordVectors(np.empty((0, 1)), [*(f"w{rank}" for rank in ranks), UNKNOWN])


@pytest.mark.parametrize(
    ("ranks", "shares"),
    [
        (range(1, 301), r"300 of the data's 1,071 words \(28.0%\), which are 83.\d% of its text"),
        (range(5, 1_072), r"1,067 of"),  # word2vec lacks the commonest words and marks
    ],
)
def test_the_share_of_words_with_a_vector_is_told(ranks, shares):
    assert re.search(shares, check_coverage(with_ranks(ranks), COUNTS))


@pytest.mark.parametrize("ranks", [range(1, 30), range(200, 1_072), []])
def test_vectors_that_cannot_serve_are_refused(ranks):
    with pytest.raises(UserError, match=f"only {len(ranks)} of the data's 1,071 words"):
        check_coverage(with_ranks(ranks), COUNTS)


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
