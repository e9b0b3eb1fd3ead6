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
      deps:
        - data/_code/embed.json
        - data/${profile}/corpus
      outs:
        - data/${profile}/caches/${key}
        - data/${profile}/receipts/embed@${key}.json

  configure:
    foreach: ${further.models}
    do:
      wdir: ..
      cmd: python -m stages.configure
      params: ["further.models.${key}"]
      deps:
        - data/_code/configure.json
        - data/_code/train.json
        - data/_code/heads
        - data/_code/bodies
        - data/${profile}/resolved/${key}.json
        - data/${profile}/corpus
        - data/${profile}/corpus.json
        - data/${profile}/tokens
        - data/${profile}/labels/${item.numbers}
        - data/${profile}/vectors
        - data/${profile}/caches/${item.encoder}
      outs:
        - data/${profile}/configs/${key}.json

  train:
    matrix:
      model: ${further.models}
      seed: ${seeds}
    wdir: ..
    cmd: python -m stages.train
    deps:
      - data/_code/train.json
      - data/${profile}/configs/${item.model}.json
    outs:
      - data/${profile}/models/${key}
    plots:
      - data/${profile}/curves/${key}.csv: {x: epoch, y: f1}

  evaluate:
    matrix:
      model: ${further.models}
      seed: ${seeds}
    wdir: ..
    cmd: python -m stages.evaluate
    params: ["profiles.${profile}.test"]
    deps:
      - data/_code/evaluate.json
      - data/${profile}/models/${key}
      - data/${profile}/evaluate_on.json
    outs:
      - data/${profile}/further-records/${key}
      - data/${profile}/predictions/${key}
      - data/${profile}/receipts/evaluate@${key}.json
    metrics:
      - data/${profile}/metrics/${key}.json

  report_further:
    wdir: ..
    cmd: python -m stages.report_further
    deps:
      - data/_code/report_further.json
      - data/${profile}/further-records
      - params.yaml
