# The documented interface: that of the release at commit ee21e7a, and what was added since.
# Take from it only with an upgrade step in CHANGELOG.md.
# No `precision` means fp32 for every model that a release could make.
exports: [BiomtdnnError, Explanation, Linker, Mention, Note, Prediction, Predictor, Review, Span, Verdict,
  build_terminology, load, open_linker, open_terminology, read_notes, train]

functions:
  biomtdnn:load: >-
    model, *, device=None, precision=None, terminology=None, accept_terminology=False, linker=None, data=None,
    abstain_below=None, packing='auto', labels=None, second_reader=None
  biomtdnn:train: config, *, linker=None, **overrides
  biomtdnn:open_terminology: source, data=None
  biomtdnn:build_terminology: >-
    sources, out, *, relations='all', data=None, vocabularies=('SNOMEDCT_US',), definition_vocabularies=('all',),
    language='ENG', semantic_types=(), keep_suppressed=False
  biomtdnn:open_linker: terminology, linker=None, shorthand=None, rules=None
  biomtdnn:read_notes: path
  biomtdnn:Linker.link: self, texts
  biomtdnn:Predictor.predict: self, inputs, task=None
  biomtdnn:Predictor.evaluate: self, task, split=None, *, head=None, data=None, location=None
  biomtdnn:Predictor.explain: self, premise, hypothesis, task=None
  biomtdnn:Predictor.verify: self, note, statements, task=None
  biomtdnn:Predictor.review: self, source, summary, task=None
  biomtdnn:Review.to_dict: self
  biomtdnn.knowledge.linking.metamap:write_metamap_input: texts, stream
  biomtdnn.text.document:Document.parse: text
  biomtdnn.text.document:Document.assertion: self, start, end
  biomtdnn.text.document:Document.passages: self

records:
  Prediction: label, probabilities, score=None, truncated=False, labels=(), spans=()
  Note: text, id=None, date=None, title=None, patient=None
  Span: start, end, text, label, probability
  Explanation: >-
    premise, hypothesis, task, prediction, without_knowledge=None, terminology=None, premise_concepts=(),
    hypothesis_concepts=(), paths=(), paths_left_out=0, facts=()
  Review: verdicts, omissions, faithfulness, coverage, passed, model
  Verdict: >-
    statement, label, conflicting, evidence, truncated=False, probabilities=FACTORY, claims=(), flagged=True,
    reason='', start=None, end=None, section=None
  Claim: text, start, end, label, probabilities, evidence, mismatch=None, reason=''
  Mention: start, end, text, id, name, negated=False, uncertain=False, relative=False,
    hypothetical=False, historical=False, trigger=None, drug_status=None, codes=()
  Evidence: label, probability, start, end, text
  ConceptPath: premise, hypothesis, distance, relation, words
  Fact: start, end, text, meaning, source
  Concept: id, name, synonyms=(), related_terms=(), definitions=(), categories=(), xrefs=()

terminology:  # a method's parameters, or null for an attribute
  {fingerprint: null, sources: null, graph: null, name: null, folder: null, concept: id, concepts: '', parents: id,
   children: id, distance: 'a, b', distance_matrix: 'first_ids, second_ids', path: 'a, b', describe_path: 'a, b',
   relation: 'a, b', index: id, id_at: index, name_at: index, __len__: '', __contains__: id}

commands:
  train CONFIG: {flags: [epochs=1 seed=2, --dry-run]}
  sweep CONFIG learning_rate=1e-5,3e-5: {flags: ['seed=1,2', --dry-run]}
  adapt MODEL FILE --output FOLDER:
    flags: [--task T, --earlier none, --premise-column C, --hypothesis-column C, --label-column C, --group-column C,
      --data D, --terminology T, '--labels A,B', --encoding cp1252]
  ensemble A B --output FOLDER:
    defaults: {precision: null, device: null}
    flags: [--task T, --location P, --device cpu, --precision bf16, --data D, --terminology T, --accept-terminology,
      --linker F, --packing false, '--labels A,B']
  leaderboard: {defaults: {runs: runs}, flags: [RUNS, --against S]}
  list: {}
  check TASK: {flags: [--terminology T, --data D, --location P, --json]}
  predict MODEL FILE:
    defaults: {precision: null, abstain_below: null}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --task T,
      --abstain-below 0.5, --output F, --format jsonl, --format csv, --format mediqa, --format glue,
      --premise-column C, --hypothesis-column C, --id-column C, --split S, --location P, --packing false,
      '--labels A,B', --keep-columns all, --encoding cp1252]
  evaluate MODEL TASK:
    defaults: {precision: null}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --split S,
      --head H, --location P, --abstain-below 0.5, --packing false, '--labels A,B']
  explain MODEL PREMISE HYPOTHESIS:
    defaults: {precision: null}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --html F,
      --json, --task T, --abstain-below 0.5, --packing false, '--labels A,B']
  verify MODEL NOTE -:
    defaults: {precision: null}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --task T,
      --abstain-below 0.5, --packing false, '--labels A,B', --second-reader none, --encoding cp1252]
  review MODEL FILE --output FOLDER:
    defaults: {precision: null, flag_below: 0.5}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --task T,
      --abstain-below 0.5, --packing false, '--labels A,B', --second-reader none, --flag-below 0.8, --note-column C,
      --summary-column C, --id-column C, --label-column C, --encoding cp1252, --overwrite, --notes P,
      --patient-column C, --note-id-column C, --no-omissions, --min-faithfulness 0.9, --min-coverage 0.9,
      --faithful-label 1]
  compare A B: {flags: [--output F]}
  serve MODEL:
    defaults: {precision: null, host: 127.0.0.1, port: 8000, max_requests: 64}
    flags: [--device cpu, --precision bf16, --data D, --terminology T, --accept-terminology, --linker F, --task T,
      --abstain-below 0.5, --packing false, '--labels A,B', --second-reader none, --host H, --port 0, --max-requests 8]
  export MODEL OUT --format hf: {flags: [--format onnx, --task T, --int8]}
  terminology build A B --out DIR:
    defaults: {relations: all}
    flags: [--data D, --relations is-a, --vocabularies A B, --definition-vocabularies A B, --semantic-types A B,
      --language SPA, --keep-suppressed]
  terminology link TERMINOLOGY FILE: {flags: [--data D, --linker F, --shorthand F, --rules F]}
  terminology distance TERMINOLOGY A B: {flags: [--data D]}
  terminology texts TASK: {flags: [--data D, --location P, --splits A B]}
  vectors train A B --out FILE:
    defaults: {seed: 0}
    flags: [--seed 1, --start V, --dimension 9, --epochs 9, --min-count 9, --workers 9]
  vectors project SOURCE TARGET --out FILE: {defaults: {seed: 0}, flags: [--seed 1]}

config:
  {name: null, data: null, locations: {}, model: mtdnn, encoder: null, init_from: null, inherit_head: auto,
   pair_head: null, max_length: 512, dropout: null, hypothesis_only: false, hidden_size: 300, word_vectors: null,
   max_words: 500000, terminology: null, accept_terminology: false, knowledge.method: paper,
   knowledge.shuffled: false, knowledge.width: 128, knowledge.temperature: 1.0, knowledge.learning_rate: null,
   knowledge.linker: null, knowledge.shorthand: null, definitions: null, definitions.bidirectional: true,
   definitions.attention: true, definitions.per_concept: 1, definitions.max_length: 200, mixing.rule: proportional,
   mixing.temperature: 2.0, mixing.cap: null, mixing.caps: {}, epochs: 5, patience: null, select_by: score,
   batch_size: 32, accumulation: 1, optimizer: adamw, learning_rate: 5.0e-5, weight_decay: 0.01, warmup: 0.1,
   decay: true, clip: 1.0, precision: auto, compile: false, seed: 1, calibrate: true, abstain_below: 0,
   evaluate_test: true, checkpoint_steps: 1000, trackers: [], keep_heads: false, knowledge.rules: null,
   max_steps: null, eval_steps: null, task_weights: {}, class_weights: null, freeze: null, lora.rank: null,
   lora.alpha: null, lora.dropout: 0, weights: fp32, gradient_checkpointing: false, second_reader: null, packing: auto}

recipe keys: output pretrain finetune seeds control sweep ensemble examples next_command

config choices:
  model: [mtdnn, features, bicnn-mi, infersent, esim]
  pair_head: [linear, san]
  knowledge.method: [paper, facts]
  mixing.rule: [proportional, temperature, uniform]
  select_by: [score, loss]
  optimizer: [adamw, adamax, adam, adagrad]
  precision: [auto, fp32, bf16, fp16]

configs: >-
  bicnn-mi demo esim esim-definitions esim-knowledge features finetune-demo finetune-facts finetune-mednli
  finetune-open hypothesis-only infersent infersent-knowledge open paper pretrain-demo pretrain-open pretrain-paper
  adapt best best-gatortron best-modernbert finetune-best finetune-notes notes pretrain-best-gatortron
  pretrain-best-modernbert tag-bc5cdr

tasks: >-
  check-covid clinical-fresh clinical-sample cola healthver healthver-sample mediqa-nli mednli mnli mnli-sample mqp
  mrpc nli-new-protocols qnli qnli-binary qnli-sample qqp quora-sample rqe rte snli snli-sample sst2 stsb terms-pair
  terms-ranking terms-similarity wnli bc5cdr mnli-small mts-sections note-claims terms-status
  checker-claims

task files:
  - type: pair
    name: own
    description: Every key at once.
    labels: [a, b]
    aliases: {"0": a}
    skip_labels: ["-"]
    dropout: 0.2
    quoting: false
    allow_empty_text: true
    metrics: [accuracy, f1, macro_f1, macro_precision, macro_recall, matthews]
    columns: {first: p, second: h, label: l, id: i, group: g}
    join: {file: a.csv, key: k, gives: first, file_key: j, pick: s}
    splits:
      train: a.csv
      dev: [a.csv]
      test: {files: a.csv, part: [0, 0.5], header: [p, h], labelled: false, hub: validation, size: 3}
    data_subfolder: own
    hub: {path: owner/name, name: part, revision: main}
    url: https://example.org/own
    checksums: {a.csv: "0000000000000000000000000000000000000000000000000000000000000000"}
    how_to_get: Ask for it.
    generator: terminology
  - {type: single, labels: [a, b], splits: {train: a.csv}, metrics: [matthews, macro_f1]}
  - {type: similarity, splits: {train: a.csv}, metrics: [pearson, spearman]}
  - {type: ranking, labels: [a, b], splits: {train: a.csv}, metrics: [accuracy, mrr]}
  - {type: tagging, labels: [a], splits: {train: a.csv}, metrics: [micro_f1, micro_precision, micro_recall, macro_f1]}
  - {type: span, splits: {train: a.csv}, metrics: [word_f1, exact_match]}
  - {type: regression, texts: 2, splits: {train: a.csv}, metrics: [r2, mae, rmse, pearson, spearman]}
  - type: multilabel
    texts: 2
    labels: [a, b]
    splits: {train: a.csv}
    metrics: [micro_f1, macro_f1, micro_precision, micro_recall, exact_match, auroc]

make:
  demo: SET
  notes: SET
  gpu-check: SET
  test: ''
  lint: ''
  pretrain: RECIPE LAUNCH SET
  finetune-mednli: MEDNLI SNOMED RECIPE SEEDS LAUNCH SET
  paper-tables: MEDNLI MEDIQA SNOMED UMLS VECTORS RECIPE SEEDS LAUNCH SET
  leaderboard: RUNS
  bench: SET
  results: ''

scripts:  # each with the flags that its help must name
  scripts/pretrain_mtl.py: --dry-run
  benchmarks/speed/export.py: ''
  benchmarks/speed/predict.py: ''
  benchmarks/speed/terminology.py: ''
  benchmarks/speed/vectors.py: ''
  benchmarks/corpora/biomedical_text.py: ''
  benchmarks/accuracy/compare_systems.py: ''
  benchmarks/accuracy/demo.py: ''
  benchmarks/accuracy/linker.py: --data --splits --output
  benchmarks/accuracy/probe.py: ''

extras: [bench, dev, onnx, serve, trackers, vectors]

files: [.ci/run, configs/launch/cpu.yaml, configs/launch/multi-gpu.yaml, configs/launch/multi-node.yaml,
  configs/launch/fsdp.yaml, benchmarks/accuracy/baselines_on_public_data.sh]
