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
    constants: []
    operands: 2
    pretrained: null
    hints: false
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
    pretrained_learning_rate: null
    warmup_steps: 0
    decay: none
    loss: marginal
    optimizer: adam

numbers:
  naqanet: {tokens: split, extractor: naqanet}
  paper: {tokens: kept, extractor: paper}
  hyphens: {tokens: kept, extractor: naqanet}
  split_paper: {tokens: split, extractor: paper}
  extended: {tokens: kept, extractor: extended}

# Roles. Each profile says which checkpoint fills them.
encoders: [none, bert]

# dvc.yaml reads `numbers` and `encoder` from here and cannot follow `base`, so each model names both.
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

# Models that a bare `dvc repro` leaves alone. Their `numbers` and `encoder` follow `base`.
further:
  encoders:
    modernbert: answerdotai/ModernBERT-base
  models:
    extended_ne:
      title: Extended numbers
      base: simple_ne
      numbers: extended
    expression:
      title: Best valid expression
      base: simple_ne
      network:
        heads: [passage_span, question_span, expression, count]
    constants:
      title: Best valid expression, with 1 and 100
      base: expression
      network:
        constants: [1, 100]
    three_operands:
      title: Best valid expression, with 1 and 100 and three operands
      base: constants
      network: {operands: 3}
    multi_span:
      title: Multi-span head
      base: simple_ne
      network:
        heads: [passage_span, question_span, arithmetic, count, multi_span]
    question_count:
      title: Counter that sees the question
      base: simple_ne
      network:
        heads: [passage_span, question_span, arithmetic, question_count]
    sentence_count:
      title: Counter that sums over sentences
      base: simple_ne
      network:
        heads: [passage_span, question_span, arithmetic, sentence_count]
    modernbert:
      title: Frozen ModernBERT
      base: simple_ne
      encoder: modernbert
    finetuned:
      title: Fine-tuned encoder as the body
      base: simple_ne
      limits: {train_passage: 400, dev_passage: 1000}
      network: {body: finetuned, pretrained: google-bert/bert-base-uncased}
      training:
        epochs: 5
        pretrained_learning_rate: 3.0e-05
        warmup_steps: 1000
        decay: linear
        betas: [0.9, 0.999]
        l2: 0
        clip_norm: 1
        checkpoint_seconds: 300
    best:
      title: Best
      base: finetuned
      numbers: extended
      network:
        heads: [short_span, choice_span, expression, question_count, multi_span, duration]
        constants: [1, 100]
        operands: 3
        hints: true
      training: {practice: 12000}
    # The recipe of `best` on `small`, with a cheaper encoder: the baseline for trying changes.
    minilm:
      title: MiniLM
      base: finetuned
      numbers: extended
      network:
        pretrained: cross-encoder/ms-marco-MiniLM-L6-v2
        heads: [passage_span, question_span, expression, question_count, multi_span]
        constants: [1, 100]
        operands: 3
        hints: true
      training: {epochs: 2, pretrained_learning_rate: 0.0001}
    second_block:
      title: Two modelling blocks
      base: simple_baseline
      network: {modelling_blocks: 2}
    second_block_bert:
      title: Two modelling blocks + BERT
      base: second_block
      encoder: bert
    kept_hyphens:
      title: Kept hyphens
      base: simple_baseline
      numbers: hyphens
    split_hyphens:
      title: Modified NE with split hyphens
      base: simple_ne
      numbers: split_paper
    bilstm_unmasked:
      title: Counting-BiLSTM with the authors' unmasked loss
      base: simple_baseline
      network:
        heads: [passage_span, question_span, arithmetic, bilstm_count_unmasked]

studies:
  table1:
    title: "Table 1: changes to the Simple Baseline"
    description: >-
      The paper's ablation. The Simple Baseline is a small NAQANet. Counting-BiLSTM is another head for
      counting, Modified NE another way to extract the passage's numbers, and BERT adds frozen BERT
      vectors to the input.
    baseline: simple_baseline
    models: [simple_baseline, simple_bilstm, simple_ne, simple_bert, simple_ne_bert]
    factors: {Number extraction: simple_ne, BERT: simple_bert}
    both: simple_ne_bert
    seeds_on: {fifth: [13, 14, 15]}
  table2:
    title: "Table 2: CNAQANet against NAQANet"
    description: >-
      The paper's main result. CNAQANet is the full-size NAQANet with Modified NE and frozen BERT
      vectors, and it reads less of each passage.
    baseline: naqanet
    models: [naqanet, cnaqanet]
    test_column: true
  beyond:
    title: Beyond the paper
    description: >-
      Ideas that the paper did not try, starting from the Simple Baseline with Modified NE. Best joins
      several of them on a fine-tuned encoder.
    baseline: simple_ne
    models: [simple_ne, extended_ne, expression, constants, three_operands, multi_span, question_count, sentence_count, modernbert, finetuned, best]
  controls:
    title: Controls for Table 1
    description: >-
      Other explanations of Table 1: whether more depth does what BERT does, whether keeping hyphens
      does what Modified NE does, and whether the authors' unmasked loss holds the Counting-BiLSTM back.
    baseline: simple_baseline
    models: [simple_baseline, simple_bert, second_block, second_block_bert, kept_hyphens, split_hyphens, simple_bilstm, bilstm_unmasked]
    factors: {Second block: second_block, BERT: simple_bert}
    both: second_block_bert
  needs:
    title: What Modified NE needs
    description: >-
      What the Simple Baseline with Modified NE loses without its head for counting, and with half of
      the training passages.
    baseline: simple_ne
    vary:
      counting:
        title: Modified NE without counting
        network: {heads: [passage_span, question_span, arithmetic]}
      passages: {title: Modified NE on half the passages, training: {share: 0.5}}
  # Eight factors are the most that 16 models keep apart from the interactions of two.
  why:
    title: Why Best is good
    description: >-
      Which parts of the recipe of Best earn its score. These are MiniLM models, which have a cheaper
      encoder than Best, so their scores are not its scores. Each part is in half of the models.
    baseline: minilm
    max_models: 16
    seeds_on: {fifth: [13, 14]}
    grid:
      network.hints:
        title: Hints
        description: >-
          Features given to the encoder with each word: whether the other text has it, how rare it is,
          and for a number its size and rank.
        values: [false, true]
        titles: [without, with]
      numbers:
        title: Numbers
        description: >-
          The paper's extractor of numbers, or one that also reads "forty two", "6.2 billion" and ranges.
        values: [paper, extended]
      constants:
        title: Constants
        description: Arithmetic may use 1 and 100, which the passage need not hold.
        without: {network: {constants: []}}
        with: {}
      network.operands:
        title: Operands
        description: The most numbers that one sum or difference may have.
        values: [2, 3]
      multi_span:
        title: Multi-span
        description: A head for answers that are several spans of the text.
        without: {network: {heads: {drop: [multi_span]}}}
        with: {}
      counter:
        title: Counter
        description: Whether the head that counts sees the question as well as the passage.
        plain: {network: {heads: {add: [count], drop: [question_count]}}}
        sees_question: {title: sees question}
      new_heads:
        title: New heads
        description: >-
          Heads for short spans, for choices between two options and for the time between dates, in
          place of NAQANet's two heads for spans.
        without: {}
        with:
          network:
            heads: {add: [short_span, choice_span, duration], drop: [passage_span, question_span]}
      training.practice:
        title: Practice
        description: How many generated numerical questions are trained on beside the real ones.
        values: [0, 12000]

# Parts of the scored questions, which the report scores apart.
slices:
  percent_not:
    title: questions with "percent" or "%", and "not" or "n't"
    question: '(?i)^(?=.*(percent|%))(?=.*(\bnot\b|n''t))'
  other_questions: {not: percent_not}
  familiar_passages:
    title: passages that share over a fifth of their five-word sequences with one training passage
    training_overlap: 0.2
  new_passages: {not: familiar_passages}

# Scores on a hidden test set that someone else holds, as `<run_id>: {em: ..., f1: ...}`.
leaderboard: {}

profiles:
  demo:
    data:
      split: by_passage
      generator: {seed: 0, passages: 400}
      choose_on: aside
      source: null
      sha256: null
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google/bert_uncased_L-2_H-128_A-2}
    overrides:
      network: {hidden: 48, attention_heads: 2, character_width: 16, character_filters: 32}
      training: {epochs: 3, learning_rate: 0.002, checkpoint_seconds: 3}
      models:
        finetuned:
          network: {pretrained: google/bert_uncased_L-2_H-128_A-2}
          training: {pretrained_learning_rate: 0.0005, warmup_steps: 20}
        best:
          training: {practice: 300}
  small:
    data: {split: by_passage, source: null, sha256: null}
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides:
      base: fifth
      training: {epochs: 10}
      models:
        # The record of `best` here is of this earlier recipe. Remove the entry to train the full one.
        best:
          network:
            heads: [passage_span, question_span, expression, question_count, multi_span]
          training: {practice: 0}
  # As small, but it scores passages set aside from the training part: choose settings here.
  tuning:
    data: {split: by_passage, aside: true, source: null, sha256: null}
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides: {base: small}
  # It trains on a fifth of DROP's train set, and scores all of dev.
  fifth:
    data:
      split: official
      passages: passages/fifth.txt
      passages_hash: 24a59d780f97ca8d165050a578edac94c8911a2ea94ec6bf400b8fe303d22150
      choose_on: aside
      source: null
      sha256: null
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides:
      training: {epochs: 10}
      models:
        finetuned:
          network: {pretrained: deepset/tinyroberta-squad2}
          training: {epochs: 3, batch_size: 8, pretrained_learning_rate: 5.0e-05, warmup_steps: 100}
  # It trains on the same passages as fifth, and scores those set aside: choose settings here.
  fifth_tuning:
    data:
      split: official
      passages: passages/fifth.txt
      passages_hash: 24a59d780f97ca8d165050a578edac94c8911a2ea94ec6bf400b8fe303d22150
      aside: true
      source: null
      sha256: null
    test: {source: null, sha256: null}
    vectors: {kind: encoder}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides: {base: fifth}
  paper:
    data: {split: official, source: null, sha256: null}
    test: {source: null, sha256: null}
    vectors: {kind: glove, source: null, sha256: null}
    encoders: {none: null, bert: google-bert/bert-base-uncased}
    overrides: {}
