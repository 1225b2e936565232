# What the relations method costs on public medical sets, whose labels seldom need a path.
output: runs/study-knowledge-cost
encoder: cross-encoder/nli-deberta-v3-xsmall
adapter: {layers: [8, 12], depth: 1}
keep_states: runs/knowledge-states.sqlite
tasks: [check-covid]
terminology: open
max_length: 192
learning_rate: 1.0e-3
batch_size: 16
epochs: 2
calibrate: false
seeds: 5
ablate:
  targets: [check-covid, mqp, healthver-sample, rqe]
  tasks: [alone]
  train_rows: [1000]
  knowledge: [relations]
  shuffled: false
