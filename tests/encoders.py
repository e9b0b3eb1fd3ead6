"""A tiny encoder of each family with random weights, saved as that family's checkpoints are."""

import json

from tests.support import generated

VOCABULARY = 300
_SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
_RELATIVE = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
# Each family's kind of tokenizer, its settings, and the pieces that it can read at once.
FAMILIES = {
    "bert": ("wordpiece", {}, 512),
    "distilbert": ("wordpiece", {"hidden_dim": 16}, 512),
    "electra": ("wordpiece", {"embedding_size": 8}, 512),
    "mpnet": ("wordpiece", {}, 510),
    "roberta": ("bytes", {}, 510),
    "deberta": ("bytes", _RELATIVE, 512),
    "deberta-v2": ("sentencepiece", _RELATIVE | {"conv_kernel_size": 3}, 512),
    "albert": ("sentencepiece", {"embedding_size": 8}, 512),
    "xlm-roberta": ("sentencepiece", {"max_position_embeddings": 514}, 512),
}


def _wordpiece(folder, texts, family):
    from tokenizers import BertWordPieceTokenizer

    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    if family == "mpnet":
        special = ["<s>", "<pad>", "</s>", "[UNK]", "<mask>"]
    tokenizer = BertWordPieceTokenizer()
    tokenizer.train_from_iterator(texts, VOCABULARY, special_tokens=special, show_progress=False)
    tokenizer.save_model(str(folder))


def _bytes(folder, texts, family):
    from tokenizers import ByteLevelBPETokenizer

    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "deberta":
        special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(texts, VOCABULARY, special_tokens=special, show_progress=False)
    tokenizer.save_model(str(folder))


def _sentencepiece(folder, texts, family):
    """Only the `.model` file, as DeBERTa's own checkpoints have it: no tokenizer.json."""
    import sentencepiece

    name, special = {
        "deberta-v2": ("spm", {"pad_piece": "[PAD]", "unk_piece": "[UNK]", "pad_id": 0}),
        "albert": ("spiece", {"pad_id": 0}),
        "xlm-roberta": ("sentencepiece.bpe", {}),
    }[family]
    if special:
        special |= {"bos_id": 1, "eos_id": 2, "unk_id": 3, "user_defined_symbols": "[MASK]"}
        special |= {"bos_piece": "[CLS]", "eos_piece": "[SEP]"}
    with (folder / f"{name}.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=file,
            vocab_size=120,
            minloglevel=2,
            num_threads=1,
            **special,
        )


def save_encoder(folder, family):
    import transformers

    kind, settings, _ = FAMILIES[family]
    shape = _SIZES | {"vocab_size": VOCABULARY, "num_hidden_layers": 1} | settings
    transformers.set_seed(0)
    config = transformers.AutoConfig.for_model(family, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    train = {"wordpiece": _wordpiece, "bytes": _bytes, "sentencepiece": _sentencepiece}[kind]
    train(folder, generated(6).texts, family)
    return str(folder)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
