# Every stage is defined here, once. The files under studies/ are generated from these definitions.
#
# Only `code` and `resolve` read the sources and all of params.yaml. They leave a small file for each
# later stage, which changes only when that stage has to run. A stage learns its item from DVC_STAGE,
# so that no name from params.yaml passes through a shell.
vars:
  - group: models  # each generated file has its own
stages:
  # `persist` keeps these two out of the run cache, which could not see a user's own files.
  code:
    cmd: python -m stages.code
    deps: [pipeline, stages]
    outs:
      - data/_code: {persist: true}

  resolve:
    cmd: python -m stages.resolve
    deps: [data/_code, stages, params.yaml, kept.json]
    outs:
      - data/${profile}/resolved: {persist: true}

  download:
    cmd: python -m stages.download
    deps:
      - data/_code/download.json
      - data/${profile}/resolved/stages/download.json
    outs:
      - data/${profile}/corpus
      - data/${profile}/corpus.json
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
        - data/${profile}/resolved/stages/numbers@${key}.json  # the code of its own extractor
        - data/${profile}/corpus
        - data/${profile}/tokens/${item.tokens}
      outs:
        - data/${profile}/labels/${key}
        - data/${profile}/receipts/numbers@${key}.json
      metrics:
        - data/${profile}/metrics/numbers/${key}.json

  vectors:
    cmd: python -m stages.vectors
    deps:
      - data/_code/vectors.json
      - data/${profile}/resolved/stages/vectors.json
      - data/${profile}/tokens
    outs:
      - data/${profile}/vectors
      - data/${profile}/receipts/vectors.json

  embed:
    foreach: ${encoders}
    do:
      cmd: python -m stages.embed
      deps:
        - data/_code/embed.json
        - data/${profile}/resolved/stages/embed@${item}.json
        - data/${profile}/corpus
      outs:
        - data/${profile}/caches/${item}
        - data/${profile}/receipts/embed@${item}.json

  # Cheap. Its output changes only with the model's own parameters, inputs and code, which is how
  # `train` comes to depend on just those.
  configure:
    foreach: ${models}
    do:
      cmd: python -m stages.configure
      params: ["models.${key}"]
      deps:
        - data/_code/configure.json
        - data/${profile}/resolved/${key}.json
        - data/${profile}/resolved/stages/configure.json  # the further sets, which it checks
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
      - data/${profile}/configs/${item.model}.json
    outs:
      - data/${profile}/models/${key}
      - data/${profile}/curves/${key}.csv

  evaluate:
    matrix:
      model: ${models}
      seed: ${seeds}
    cmd: python -m stages.evaluate
    deps:
      - data/_code/evaluate.json
      - data/${profile}/resolved/stages/evaluate@${item.model}.json
      - data/${profile}/models/${key}
    outs:
      - data/${profile}/records/${key}
      - data/${profile}/predictions/${key}
      - data/${profile}/receipts/${group}/evaluate@${key}.json
    metrics:
      - data/${profile}/metrics/${key}.json

  report:
    cmd: python -m stages.report
    deps:
      - data/_code/report.json
      - data/${profile}/receipts/${group}  # of this file's runs, and so of no study's
      - params.yaml
    outs:
      # Git keeps the report. This file stands for it, as the one that no study's report changes.
      - reports/${profile}/references.bib: {cache: false, persist: true}
    plots:
      - data/${profile}/plots/${group}.csv: {persist: true, template: stages/curves.json}
