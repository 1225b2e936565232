# The multi-task stage of best: public medical pairs, with some of MNLI so that the encoder keeps what it knows.
output: runs/best/pretrain
encoder: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
tasks: [mnli-sample, check-covid, healthver-sample, mqp]
target: null
mixing:
  caps: {mnli-sample: 2000}
max_length: 256
learning_rate: 1.0e-5
batch_size: 16
epochs: 2
evaluate_test: false
