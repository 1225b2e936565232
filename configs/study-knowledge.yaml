# What knowledge adds where a label needs it, and what it costs elsewhere.
# The encoder is frozen under an adapter, so that it reads each pair once for all arms and seeds.
output: runs/study-knowledge
encoder: cross-encoder/nli-deberta-v3-xsmall
adapter: {layers: [8, 12], depth: 1}
keep_states: runs/knowledge-states.sqlite
tasks: [term-swaps]
terminology: open
max_length: 192
learning_rate: 1.0e-3
batch_size: 16
epochs: 3
calibrate: false
seeds: 5
ablate:
  targets: [term-swaps, check-covid, mqp, healthver-sample, rqe]
  tasks: [alone]
  train_rows: [all]
  knowledge: [relations]
  by_target:
    term-swaps: {batch_size: 8, epochs: 4}
  arms:
    published branch: {like: alone + paper, against: [alone], targets: [term-swaps], shuffled: false}
    facts: {like: alone + facts, against: [alone], targets: [term-swaps], shuffled: false}
