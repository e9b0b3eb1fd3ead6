"""Loads a checkpoint from the Hugging Face Hub or a folder.

`transformers` makes up what a checkpoint lacks: random weights, or a tokenizer that knows no word.
A study would then find that the encoder does not help, so such a checkpoint is refused.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from pipeline.core.errors import UserError
from pipeline.embeddings.weights import (
    local_folder,
    name_and_revision,
    require_hub,
    snapshot,
    weights_of,
)


def load_pretrained(checkpoint: str) -> tuple[Tokenizer, Any]:
    """The tokenizer and the encoder, in full precision. One in the cache needs no network."""
    if folder := local_folder(checkpoint):
        return _load(checkpoint, folder)
    name, revision = name_and_revision(checkpoint)
    # By its folder: given a name, `transformers` asks the Hub even about a cached commit.
    if folder := snapshot(checkpoint):
        with suppress(UserError):  # the cache may have only some of its files
            tokenizer, model = _load(checkpoint, folder)
            model.config.name_or_path = name  # a saved model has this, on any machine
            return tokenizer, model
    require_hub(checkpoint)
    tokenizer, model = _load(checkpoint, name, weights_of(checkpoint).revision or revision)
    model.name_or_path = str(snapshot(checkpoint))  # where an export finds its files
    return tokenizer, model


def _load(checkpoint: str, source: Path | str, revision: str = "main") -> tuple[Tokenizer, Any]:
    import transformers  # takes seconds

    transformers.logging.set_verbosity_error()  # it would list each task head that we leave out
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            source,
            revision=revision,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, revision=revision)
    except Exception as error:  # each file's parser has its own, and `tokenizers` a bare one
        cause = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]
        raise UserError(f"could not load the encoder {checkpoint!r} ({cause})") from None
    if model.config.is_encoder_decoder or not hasattr(model.config, "max_position_embeddings"):
        raise UserError(f"{checkpoint!r} is a {model.config.model_type} model, not a text encoder")
    _check_weights(checkpoint, report)
    _check_tokenizer(checkpoint, tokenizer, model)
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    return tokenizer.backend_tokenizer, model


def _check_weights(checkpoint: str, report: dict[str, Any]) -> None:
    if report["mismatched_keys"]:
        name, *_ = min(report["mismatched_keys"])
        raise UserError(f"in {checkpoint!r}, {name!r} has another shape than config.json gives it")
    # Nothing here reads the pooler, and many checkpoints have none.
    missing = sorted(name for name in report["missing_keys"] if not name.startswith("pooler."))
    if not missing:
        return
    message = (
        f"{checkpoint!r} lacks {len(missing):,} of its encoder's weights, such as {missing[0]!r}, "
        "so they would be random."
    )
    if renamed := [name for name in report["unexpected_keys"] if name.endswith(missing[0])]:
        message += (
            f" It has {min(renamed)!r}: take the model out of DataParallel or torch.compile, "
            "and save it with `save_pretrained`."
        )
    raise UserError(message)


def _check_tokenizer(checkpoint: str, tokenizer: Any, model: Any) -> None:
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError(f"the tokenizer of {checkpoint!r} cannot say where in a text a piece is")
    pieces = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
    words = pieces.keys() - tokenizer.all_special_tokens
    if not any(character.isalnum() for word in words for character in word):
        raise UserError(
            f"{checkpoint!r} has no tokenizer files, so every word would be unknown. "
            "Add them with the tokenizer's `save_pretrained`."
        )
    embeddings = model.get_input_embeddings().weight.shape[0]
    if max(pieces[word] for word in words) >= embeddings:
        raise UserError(
            f"the tokenizer of {checkpoint!r} has {len(pieces):,} pieces and its encoder only "
            f"{embeddings:,}, so it is probably another model's"
        )
