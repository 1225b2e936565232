# One run of the best recipe: MedNLI, with relations, from a large encoder that is trained for inference.
output: runs/finetune-best
tasks: [mednli]
encoder: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
terminology: open
knowledge:
  method: relations
  learning_rate: 1.0e-3  # their weights start from zero
max_length: 256
learning_rate: 1.0e-5
batch_size: 16
epochs: 4
