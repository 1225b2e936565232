# The first stage of best-gatortron: MNLI and SNLI. Needs GPUs.
output: runs/best-gatortron/pretrain
encoder: UFNLP/gatortron-base
tasks: [mnli, snli]
target: null
max_length: 256
learning_rate: 2.0e-5
batch_size: 64
epochs: 1
