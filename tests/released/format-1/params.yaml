# Every key is explained in docs/parameters.md.
format: 1
profile: demo
seeds: [13]

# A model gets its settings from, in turn: these defaults, its base, itself and the profile.
defaults:
  limits:
    train_passage: 200
    train_question: 50
    dev_passage: 500
    dev_question: 100
  network:
    body: qanet
    heads: [passage_span, question_span, arithmetic, count]
    max_count: 9
    hidden: 128
    attention_heads: 8
    modelling_blocks: 1
    character_width: 64
    character_filters: 200
    character_min_count: 200
    dropout: 0.1
    layer_dropout: 0.1
  training:
    epochs: 10
    patience: 10
    batch_size: 16
    learning_rate: 0.0005
    betas: [0.8, 0.999]
    epsilon: 1.0e-07
    l2: 1.0e-07
    clip_norm: 5
    average_decay: 0.9999
    precision: auto
    checkpoint_seconds: 120

numbers:
  naqanet: {tokens: split, extractor: naqanet}
  paper: {tokens: kept, extractor: paper}

# Roles. Each profile says which checkpoint fills them.
encoders: [none, bert]

# DVC cannot follow `base`, so every model names its own `numbers` and `encoder`.
models:
  simple_baseline:
    title: Simple Baseline
    numbers: naqanet
    encoder: none
  simple_bilstm:
    title: Simple Baseline + Counting-BiLSTM
    base: simple_baseline
    numbers: naqanet
    encoder: none
    network:
      heads: [passage_span, question_span, arithmetic, bilstm_count]
  simple_ne:
    title: Simple Baseline + Modified NE
    base: simple_baseline
    numbers: paper
    encoder: none
  simple_bert:
    title: Simple Baseline + BERT
    base: simple_baseline
    numbers: naqanet
    encoder: bert
  simple_ne_bert:
    title: Simple Baseline + Modified NE + BERT
    base: simple_baseline
    numbers: paper
    encoder: bert
  naqanet:
    title: NAQANet
    numbers: naqanet
    encoder: none
    limits: {train_passage: 400, dev_passage: 1000}
    network: {modelling_blocks: 6}
    training: {epochs: 50}
  cnaqanet:
    title: CNAQANet
    base: naqanet
    numbers: paper
    encoder: bert
    limits: {train_passage: 330, dev_passage: 400}

studies:
  table1:
    title: "Table 1: changes to the Simple Baseline"
    baseline: simple_baseline
    models: [simple_baseline, simple_bilstm, simple_ne, simple_bert, simple_ne_bert]
    factors: {Number extraction: simple_ne, BERT: simple_bert}
    both: simple_ne_bert
  table2:
    title: "Table 2: CNAQANet against NAQANet"
    baseline: naqanet
    models: [naqanet, cnaqanet]
    test_column: true

# Hidden-test scores that a leaderboard returned, as `<run_id>: {em: ..., f1: ...}`.
leaderboard: {}

profiles:
  demo:
    data:
      split: by_passage
      generator: {seed: 0, passages: 24}
      source: null
      sha256: null
    test: {source: null, sha256: null}
    vectors: {kind: glove, source: vectors.txt, sha256: 0c4d654bdcfce4546d4f2eae46095c78065a4d9fa1ff75c36ea5bdb17e705dc5}
    encoders: {none: null, bert: google/bert_uncased_L-2_H-128_A-2}
    overrides:
      network: {hidden: 4, attention_heads: 1, character_width: 2, character_filters: 4}
      training: {epochs: 3, learning_rate: 0.05, checkpoint_seconds: 3}
  small:
    data: {split: by_passage, source: null, sha256: null}
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides:
      training: {epochs: 10}
  paper:
    data: {split: official, source: null, sha256: null}
    test: {source: null, sha256: null}
    vectors: {kind: glove, source: null, sha256: null}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides: {}
