# Only `code` names source files. Every other stage depends on the digest that `code` writes for it,
# and learns its item from DVC_STAGE, so that no name from params.yaml passes through a shell.
stages:
  code:
    cmd: python -m stages.code
    deps: [pipeline, stages]
    outs: [data/_code]

  resolve:
    cmd: python -m stages.resolve
    deps: [data/_code/resolve.json, data/_code/heads, data/_code/bodies, params.yaml]
    outs:
      - data/${profile}/resolved
      # It stands in for the profile's key, since DVC cannot depend on one that may be missing.
      - data/${profile}/evaluate_on.json

  download:
    cmd: python -m stages.download
    params: ["profiles.${profile}.data", "profiles.${profile}.vectors"]
    deps: [data/_code/download.json]
    outs:
      - data/${profile}/corpus
      - data/${profile}/corpus.json
      - data/${profile}/glove.json
      - data/${profile}/receipts/download.json

  tokenize:
    foreach: [split, kept]
    do:
      cmd: python -m stages.tokenize
      deps:
        - data/_code/tokenize.json
        - data/${profile}/corpus
      outs:
        - data/${profile}/tokens/${item}
        - data/${profile}/receipts/tokenize@${item}.json

  numbers:
    foreach: ${numbers}
    do:
      cmd: python -m stages.numbers
      params: ["numbers.${key}"]
      deps:
        - data/_code/numbers.json
        - data/${profile}/corpus
        - data/${profile}/tokens/${item.tokens}
      outs:
        - data/${profile}/labels/${key}
        - data/${profile}/receipts/numbers@${key}.json
      metrics:
        - data/${profile}/metrics/numbers/${key}.json

  vectors:
    cmd: python -m stages.vectors
    params: ["profiles.${profile}.vectors", "profiles.${profile}.encoders.bert"]
    deps:
      - data/_code/vectors.json
      - data/${profile}/glove.json
      - data/${profile}/tokens
    outs:
      - data/${profile}/vectors
      - data/${profile}/receipts/vectors.json

  embed:
    foreach: ${encoders}
    do:
      cmd: python -m stages.embed
      params: ["profiles.${profile}.encoders.${item}"]
      deps:
        - data/_code/embed.json
        - data/${profile}/corpus
      outs:
        - data/${profile}/caches/${item}
        - data/${profile}/receipts/embed@${item}.json

  # Cheap. Its output changes only with the model's own parameters, inputs, body and heads, which
  # is how `train` comes to depend on just those.
  configure:
    foreach: ${models}
    do:
      cmd: python -m stages.configure
      params: ["models.${key}"]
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
      model: ${models}
      seed: ${seeds}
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
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages.evaluate
    params: ["profiles.${profile}.test"]
    deps:
      - data/_code/evaluate.json
      - data/${profile}/models/${key}
      - data/${profile}/evaluate_on.json
    outs:
      - data/${profile}/records/${key}
      - data/${profile}/predictions/${key}
      - data/${profile}/receipts/evaluate@${key}.json
    metrics:
      - data/${profile}/metrics/${key}.json

  report:
    cmd: python -m stages.report
    deps:
      - data/_code/report.json
      - data/${profile}/records
      - params.yaml
    # Git keeps this, not DVC. It stands for all that the stage writes.
    outs:
      - reports/${profile}/report.html: {cache: false, persist: true}
