# The multi-task stage for a CPU: MiniLM on public sets of all four task types.
output: runs/open/pretrain
encoder: sentence-transformers/all-MiniLM-L6-v2
tasks: [mnli-sample, snli-sample, nli-new-protocols, rte, mrpc, quora-sample, stsb, qnli-sample, sst2]
target: null
mixing:
  cap: 20000
  caps: {snli-sample: 9000, nli-new-protocols: 9000, quora-sample: 3000, sst2: 7000}
max_length: 256
learning_rate: 1.0e-4
epochs: 2
evaluate_test: false
