# The stages of ../dvc.yaml, for the models and encoders under `further` in params.yaml.
vars:
  - further: {encoders: {}, models: {}}  # for a params.yaml without them
  - ../params.yaml
stages:
  embed:
    foreach: ${further.encoders}
    do:
      wdir: ..
      cmd: python -m stages.embed
      params: ["further.encoders.${key}"]
      deps: [
        "data/${profile}/corpus",
        pipeline/__init__.py, pipeline/core, pipeline/data/__init__.py, pipeline/data/questions.py,
        pipeline/data/tokens.py, pipeline/embeddings/__init__.py, pipeline/embeddings/cache.py,
        pipeline/embeddings/encoder.py, pipeline/embeddings/pretrained.py,
        pipeline/embeddings/windows.py, stages/__init__.py, stages/_stage.py, stages/embed.py,
        ]
      outs:
        - data/${profile}/caches/${key}

  configure:
    foreach: ${further.models}
    do:
      wdir: ..
      cmd: python -m stages.configure
      params: [
        defaults, models, further,
        "numbers.${item.numbers}", "profiles.${profile}.overrides",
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
      model: ${further.models}
      seed: ${seeds}
    wdir: ..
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
      model: ${further.models}
      seed: ${seeds}
    wdir: ..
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
      - data/${profile}/further-records/${key}
      - data/${profile}/predictions/${key}
    metrics:
      - data/${profile}/metrics/${key}.json

  report_further:
    wdir: ..
    cmd: python -m stages.report_further
    params:
      - params.yaml:
    deps: [
      "data/${profile}/further-records",
      pipeline/__init__.py, pipeline/analysis, pipeline/core, pipeline/data, pipeline/embeddings,
      pipeline/model, pipeline/config, pipeline/records,
      pipeline/scoring, pipeline/identity, pipeline/tracking, pipeline/training,
      stages/__init__.py, stages/_stage.py, stages/report.py, stages/report_further.py,
      ]
