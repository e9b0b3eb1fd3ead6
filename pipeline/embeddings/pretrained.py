"""Loads a checkpoint from the Hugging Face Hub or a folder."""

from typing import Any

import torch
from tokenizers import Tokenizer

from pipeline.core.errors import UserError


def load_pretrained(checkpoint: str) -> tuple[Tokenizer, Any]:
    import transformers  # takes seconds

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint).backend_tokenizer
        model = transformers.AutoModel.from_pretrained(checkpoint, dtype=torch.float32)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UserError(f"could not load the encoder {checkpoint!r}: {cause}") from None
    if model.config.is_encoder_decoder or not hasattr(model.config, "max_position_embeddings"):
        raise UserError(f"{checkpoint!r} is a {model.config.model_type} model, not a text encoder")
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer, model
