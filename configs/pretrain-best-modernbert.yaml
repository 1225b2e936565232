# The first stage of best-modernbert: MNLI and SNLI. Needs GPUs.
output: runs/best-modernbert/pretrain
encoder: thomas-sounack/BioClinical-ModernBERT-large
tasks: [mnli, snli]
target: null
max_length: 256
learning_rate: 3.0e-5
batch_size: 64
epochs: 1
