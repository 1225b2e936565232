# The note checker's multi-task stage: clinical sentences with facts, beside open-domain inference.
output: runs/notes/pretrain
encoder: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
tasks: [clinical-sample, mnli-small]
terminology: embedded
knowledge: {method: facts}
freeze: 8
dropout: 0
learning_rate: 6.0e-5
batch_size: 16
epochs: 1
evaluate_test: false
