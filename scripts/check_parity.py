"""Checks our network against AllenNLP's NAQANet: the same weights must give the same loss.

    python scripts/check_parity.py DATA --python ALLENNLP_PYTHON --driver DRIVER

AllenNLP 2.10.1 needs an environment of its own, so this script runs itself a second time under
ALLENNLP_PYTHON. DRIVER is a Python file for that side; docs/development.md says what it provides.
Each side reads, tokenizes and labels the questions itself. Only weights and losses are passed.
"""

import argparse
import json
import random
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

LIMITS = (200, 50)
TOLERANCE = 1e-4
MODELS = {"simple_baseline": 1, "naqanet": 6}


def export_allennlp(driver_path: str, data: str, blocks: int, out: Path) -> None:
    driver = runpy.run_path(driver_path)
    driver["skip_package_inits"]()
    driver["make_importable"]()
    from allennlp.data import Batch

    instances = driver["read"](data, *LIMITS, True)
    vocabulary = driver["make_vocabulary"](instances, 0)
    model = driver["build_model"](vocabulary, blocks).eval()
    with torch.no_grad():
        for weight in model.parameters():  # so that no norm or bias keeps a neutral value
            weight.add_(0.02 * torch.randn_like(weight))

    def as_in_2019(module: Any, inputs: tuple[torch.Tensor, torch.Tensor]) -> Any:
        """2.10 masks a short word's only window; the paper's release padded it with zeros."""
        characters, mask = inputs
        return characters * mask.unsqueeze(-1), mask | (torch.arange(mask.shape[1]) < 5)

    speller = model._text_field_embedder.token_embedder_token_characters._encoder._module
    speller.register_forward_pre_hook(as_in_2019)
    losses = {}
    for instance in instances:
        instance.index_fields(vocabulary)
        with torch.no_grad():
            loss = model(**Batch([instance]).as_tensor_dict())["loss"].item()
        losses[instance["metadata"].metadata["question_id"]] = loss
    words, characters = (
        list(vocabulary.get_index_to_token_vocabulary(name).values())
        for name in ("tokens", "token_characters")
    )
    exported = {
        "weights": model.state_dict(),
        "words": words,
        "characters": "".join(characters[2:]),
        "losses": losses,
        "parameters": sum(p.numel() for p in model.parameters() if p.requires_grad),
    }
    torch.save(exported, out)


def layer_names(blocks: int) -> dict[str, str]:
    """Ours to AllenNLP's, for each layer with a weight and perhaps a bias."""
    speller = "_text_field_embedder.token_embedder_token_characters"
    names = {
        "body.embedder.characters": f"{speller}._embedding._module",
        "body.embedder.filters": f"{speller}._encoder._module.conv_layer_0",
        "body.embedder.project": "_embedding_proj_layer",
        "body.embedder.highways.0.layer": "_highway_layer._layers.0",
        "body.embedder.highways.1.layer": "_highway_layer._layers.1",
        "body.project": "_encoding_proj_layer",
        "body.interaction.project": "_modeling_proj_layer",
        "body.pool_passage.weigh": "_passage_weights_predictor",
        "body.pool_question.weigh": "_question_weights_predictor",
        "chooser.0": "_answer_ability_predictor._linear_layers.0",
        "chooser.3": "_answer_ability_predictor._linear_layers.1",
    }
    two_layer_nets = {
        "heads.0.start": "_passage_span_start_predictor",
        "heads.0.end": "_passage_span_end_predictor",
        "heads.1.start": "_question_span_start_predictor",
        "heads.1.end": "_question_span_end_predictor",
        "heads.2.sign": "_number_sign_predictor",
        "heads.3.classify": "_count_number_predictor",
    }
    encoders = [("phrase.0", "_phrase_layer._encoder_blocks.0", 4)]
    encoders += [
        (f"modelling.{b}", f"_modeling_layer._encoder_blocks.{b}", 2) for b in range(blocks)
    ]
    for ours, theirs, convolutions in encoders:
        layers, norms = f"body.{ours}.layers", f"body.{ours}.norms"
        for i in range(convolutions):
            names[f"{norms}.{i}"] = f"{theirs}._conv_norm_layers.{i}"
            names[f"{layers}.{i}.depthwise"] = f"{theirs}._conv_layers.{i}.1"
            names[f"{layers}.{i}.pointwise"] = f"{theirs}._conv_layers.{i}.2"
        names[f"{norms}.{convolutions}"] = f"{theirs}.attention_norm_layer"
        names[f"{layers}.{convolutions}.project"] = f"{theirs}.attention_layer._combined_projection"
        names[f"{layers}.{convolutions}.output"] = f"{theirs}.attention_layer._output_projection"
        names[f"{norms}.{convolutions + 1}"] = f"{theirs}.feedforward_norm_layer"
        two_layer_nets[f"{layers}.{convolutions + 1}"] = f"{theirs}.feedforward"
    for ours, theirs in two_layer_nets.items():
        names[f"{ours}.hidden"] = f"{theirs}._linear_layers.0"
        names[f"{ours}.output"] = f"{theirs}._linear_layers.1"
    return names


def copy_weights(network: Any, theirs: dict[str, torch.Tensor], word_width: int) -> None:
    names = layer_names(network.settings.modelling_blocks)
    found = {
        "body.interaction.weights": theirs["_matrix_attention._weight_vector"],
        "body.interaction.bias": theirs["_matrix_attention._bias"],
    }
    for name in network.state_dict().keys() - found.keys():
        layer, _, kind = name.rpartition(".")
        found[name] = theirs[f"{names[layer]}.{kind}"]
    found["body.embedder.characters.weight"][0] = 0  # the padding
    found["body.embedder.filters.weight"] = found["body.embedder.filters.weight"].mT
    # AllenNLP joins its embedders in alphabetical order: characters, then words.
    project = "body.embedder.project.weight"
    found[project] = found[project].roll(word_width, dims=1)
    shapes = network.state_dict()
    network.load_state_dict({name: found[name].reshape(shapes[name].shape) for name in shapes})


def compare(model: str, data: Path, exported: dict[str, Any]) -> bool:
    import numpy as np

    from pipeline.config.params_file import load_params
    from pipeline.config.project import Project
    from pipeline.data.labels import examples_of
    from pipeline.data.reader import read_drop
    from pipeline.data.settings import NumberSettings
    from pipeline.embeddings.vectors import WordVectors
    from pipeline.model.interface import QuestionSet
    from pipeline.model.network import Network
    from pipeline.training.batches import Batches

    parameters = Project.of(
        load_params(Path(__file__).parents[1] / "params.yaml"), "paper"
    ).parameters(model)
    table = exported["weights"]["_text_field_embedder.token_embedder_tokens.weight"].numpy()
    data_shape = {
        "characters": exported["characters"],
        "word_width": table.shape[1],
        "context_width": 0,
    }
    network = Network(parameters.network, data_shape).eval()
    copy_weights(network, exported["weights"], table.shape[1])
    examples = examples_of(read_drop(data), NumberSettings(**parameters.numbers))
    batches = Batches(QuestionSet(examples, WordVectors(table, exported["words"])), network, LIMITS)
    losses: dict[str, float] = {}
    # Ours runs padded, so this also shows that padding changes nothing.
    for batch in batches.load(np.array_split(batches.derivable, 1 + len(batches.derivable) // 8)):
        with torch.no_grad():
            found = (-network(batch.inputs, batch.labels).by_head().logsumexp(1)).tolist()
        ids = [batches.examples[row].question.query_id for row in batch.rows]
        losses.update(zip(ids, found, strict=True))
    gap = max(abs(losses[name] - loss) for name, loss in exported["losses"].items())
    count = sum(weight.numel() for weight in network.parameters())
    print(
        f"{model}: {len(losses)} questions (AllenNLP {len(exported['losses'])}), largest loss gap "
        f"{gap:.1e}, {count:,} parameters (AllenNLP {exported['parameters']:,})"
    )
    same_questions = losses.keys() == exported["losses"].keys()
    return same_questions and gap < TOLERANCE and count == exported["parameters"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--python", required=True)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--passages", type=int, default=20)
    options = parser.parse_args()
    passages = json.loads(options.data.read_bytes())
    sample = {
        key: passages[key] for key in random.Random(0).sample(list(passages), options.passages)
    }
    agreed = []
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "sample.json"), Path(scratch, "allennlp.pt")
        data.write_text(json.dumps(sample))
        for model, blocks in MODELS.items():
            arguments = ["export", options.driver, str(data), str(blocks), str(out)]
            subprocess.run([options.python, __file__, *arguments], check=True)
            agreed.append(compare(model, data, torch.load(out, weights_only=True)))
    sys.exit(0 if all(agreed) else "The two do not agree.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["export"]:
        export_allennlp(sys.argv[2], sys.argv[3], int(sys.argv[4]), Path(sys.argv[5]))
    else:
        main()
