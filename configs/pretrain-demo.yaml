# The demo's multi-task stage: tasks of four types, generated from the embedded terminology.
output: runs/demo/pretrain
encoder: cross-encoder/nli-deberta-v3-xsmall
tasks: [terms-pair, terms-status, terms-similarity, terms-ranking]
mixing:
  caps: {terms-pair: 2000, terms-status: 800, terms-similarity: 400, terms-ranking: 120}
learning_rate: 3.0e-5
batch_size: 16
epochs: 1
