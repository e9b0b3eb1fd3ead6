# Each stage lists the data and then the code that it reads; tests/test_dependencies.py checks that.
# Folders stand in where they can: DVC rewrites all of dvc.lock after every stage.
# Stages learn their item from DVC_STAGE, so no name from params.yaml passes through a shell.
stages:
  download:
    cmd: python -m stages.download
    params: ["profiles.${profile}.data", "profiles.${profile}.vectors"]
    deps: [
      pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/files.py,
      pipeline/data/generator.py, pipeline/data/limits.py, pipeline/data/questions.py,
      pipeline/data/reader.py, pipeline/data/settings.py, pipeline/data/sources.py,
      pipeline/data/splits.py, pipeline/embeddings/__init__.py, pipeline/embeddings/settings.py,
      stages/__init__.py, stages/_stage.py, stages/download.py,
      ]
    outs:
      - data/${profile}/corpus
      - data/${profile}/glove.json

  tokenize:
    foreach: [split, kept]
    do:
      cmd: python -m stages.tokenize
      deps: [
        "data/${profile}/corpus",
        pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/extractors.py,
        pipeline/data/phrases.py, pipeline/data/questions.py, pipeline/data/tokenizers.py,
        pipeline/data/tokens.py, stages/__init__.py, stages/_stage.py, stages/tokenize.py,
        ]
      outs:
        - data/${profile}/tokens/${item}

  numbers:
    foreach: ${numbers}
    do:
      cmd: python -m stages.numbers
      params: ["numbers.${key}"]
      deps: [
        "data/${profile}/corpus",
        "data/${profile}/tokens/${item.tokens}",
        pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/examples.py,
        pipeline/data/extractors.py, pipeline/data/labels.py, pipeline/data/limits.py,
        pipeline/data/phrases.py, pipeline/data/questions.py, pipeline/data/settings.py,
        pipeline/data/tokenizers.py, pipeline/data/tokens.py, stages/__init__.py, stages/_stage.py,
        stages/numbers.py,
        ]
      outs:
        - data/${profile}/labels/${key}
      metrics:
        - data/${profile}/metrics/numbers/${key}.json

  vectors:
    cmd: python -m stages.vectors
    params: ["profiles.${profile}.vectors", "profiles.${profile}.encoders.bert"]
    deps: [
      "data/${profile}/glove.json",
      "data/${profile}/tokens/split",
      "data/${profile}/tokens/kept",
      pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/files.py,
      pipeline/data/limits.py, pipeline/data/questions.py, pipeline/data/settings.py,
      pipeline/data/sources.py, pipeline/data/tokens.py, pipeline/embeddings/__init__.py,
      pipeline/embeddings/glove.py, pipeline/embeddings/pretrained.py,
      pipeline/embeddings/settings.py, pipeline/embeddings/static.py,
      pipeline/embeddings/vectors.py, stages/__init__.py, stages/_stage.py, stages/vectors.py,
      ]
    outs:
      - data/${profile}/vectors

  embed:
    foreach: ${encoders}
    do:
      cmd: python -m stages.embed
      params: ["profiles.${profile}.encoders.${item}"]
      deps: [
        "data/${profile}/corpus",
        pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/questions.py,
        pipeline/data/tokens.py, pipeline/embeddings/__init__.py, pipeline/embeddings/cache.py,
        pipeline/embeddings/encoder.py, pipeline/embeddings/pretrained.py,
        pipeline/embeddings/windows.py, stages/__init__.py, stages/_stage.py, stages/embed.py,
        ]
      outs:
        - data/${profile}/caches/${item}

  # Cheap. Its output changes only when the model's own parameters, inputs or code do. It hashes
  # the body and heads that the model uses, which is how `train` comes to depend on just those.
  configure:
    foreach: ${models}
    do:
      cmd: python -m stages.configure
      params: [
        defaults, models, "numbers.${item.numbers}", "profiles.${profile}.overrides",
        "profiles.${profile}.data", "profiles.${profile}.vectors", "profiles.${profile}.encoders",
        ]
      deps: [
        "data/${profile}/corpus",
        "data/${profile}/tokens",
        "data/${profile}/labels/${item.numbers}",
        "data/${profile}/vectors",
        "data/${profile}/caches/${item.encoder}",
        pipeline/__init__.py, pipeline/bodies, pipeline/core, pipeline/data/__init__.py,
        pipeline/data/examples.py, pipeline/data/questions.py, pipeline/data/settings.py,
        pipeline/data/tokens.py, pipeline/embeddings/__init__.py, pipeline/embeddings/cache.py,
        pipeline/embeddings/pretrained.py, pipeline/embeddings/settings.py,
        pipeline/embeddings/vectors.py, pipeline/embeddings/windows.py, pipeline/heads,
        pipeline/model, pipeline/config, pipeline/scoring, pipeline/identity,
        pipeline/training, stages/__init__.py, stages/_stage.py, stages/configure.py,
        ]
      outs:
        - data/${profile}/configs/${key}.json

  train:
    matrix:
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages.train
    deps: [
      "data/${profile}/configs/${item.model}.json",
      pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/examples.py,
      pipeline/data/questions.py, pipeline/data/tokens.py, pipeline/embeddings/__init__.py,
      pipeline/embeddings/cache.py, pipeline/embeddings/vectors.py, pipeline/model,
      pipeline/scoring, pipeline/identity, pipeline/tracking/__init__.py,
      pipeline/tracking/live.py, pipeline/training, stages/__init__.py, stages/_stage.py,
      stages/train.py,
      ]
    outs:
      - data/${profile}/models/${key}
    plots:
      - data/${profile}/curves/${key}.csv:
          x: epoch
          y: f1

  evaluate:
    matrix:
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages.evaluate
    params: ["profiles.${profile}.test"]
    deps: [
      "data/${profile}/models/${key}",
      pipeline/__init__.py, pipeline/core, pipeline/data, pipeline/embeddings,
      pipeline/evaluation/__init__.py, pipeline/evaluation/evaluate.py,
      pipeline/inference, pipeline/model, pipeline/records, pipeline/scoring,
      pipeline/identity, pipeline/tracking, pipeline/training, stages/__init__.py,
      stages/_stage.py, stages/evaluate.py,
      ]
    outs:
      - data/${profile}/records/${key}
      - data/${profile}/predictions/${key}
    metrics:
      - data/${profile}/metrics/${key}.json

  report:
    cmd: python -m stages.report
    params:
      - params.yaml:  # all of it, since `further` may be absent
    deps: [
      "data/${profile}/records",
      pipeline/__init__.py, pipeline/analysis, pipeline/core, pipeline/data, pipeline/embeddings,
      pipeline/model, pipeline/config, pipeline/records,
      pipeline/scoring, pipeline/identity, pipeline/tracking, pipeline/training,
      stages/__init__.py, stages/_stage.py, stages/report.py,
      ]
    # Git keeps this, not DVC. It stands for all that the stage writes.
    outs:
      - reports/${profile}/report.html:
          cache: false
          persist: true
