# What each knowledge method adds where the label needs a path between two concepts.
# The encoder is frozen under an adapter, so that it reads each pair once for all arms and seeds.
output: runs/study-knowledge
encoder: cross-encoder/nli-deberta-v3-xsmall
adapter: {layers: [8, 12], depth: 1}
keep_states: runs/knowledge-states.sqlite
tasks: [term-swaps]
terminology: open
max_length: 192
learning_rate: 1.0e-3
batch_size: 8
epochs: 4
calibrate: false
seeds: 5
ablate:
  tasks: [alone]
  train_rows: [all]
  knowledge: [relations]
  arms:
    published branch: {like: alone + paper, against: [alone], shuffled: false}
    facts: {like: alone + facts, against: [alone], shuffled: false}
