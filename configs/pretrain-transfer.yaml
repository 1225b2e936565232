# The multi-task stage of the transfer studies: 20 minutes of one core, from an encoder that has seen no NLI.
output: runs/transfer/pretrain
encoder: cross-encoder/ms-marco-MiniLM-L6-v2
tasks: [mnli-sample, nli-new-protocols, quora-sample, stsb]
target: null
mixing:
  caps: {mnli-sample: 17000, nli-new-protocols: 6000, quora-sample: 6000, stsb: 1500}
max_length: 128
learning_rate: 1.0e-4
batch_size: 16
epochs: 1
evaluate_test: false
