# The demo's multi-task stage: tasks of four types, generated from the embedded terminology.
output: runs/demo/pretrain
encoder: cross-encoder/nli-deberta-v3-xsmall
tasks: [terms-pair, terms-status, terms-similarity, terms-ranking]
target: null
mixing:
  caps: {terms-pair: 2000, terms-status: 500, terms-similarity: 1000, terms-ranking: 120}
freeze: 4  # of 12 layers, which saves a fifth of the time; null trains them all
learning_rate: 8.0e-5
batch_size: 16
epochs: 1
calibrate: false  # Dev is too small and too easy for it, and the clinical stage calibrates its own head.
