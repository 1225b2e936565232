# The note checker's clinical stage: claims with the evidence that verify gathers, and facts.
output: runs/finetune-notes
tasks: [note-claims]
init_from: runs/notes/pretrain/model
inherit_head: clinical-sample
terminology: embedded
knowledge: {method: facts}
second_reader: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
freeze: 8
dropout: 0
learning_rate: 6.0e-5
batch_size: 16
epochs: 1
checkpoint_steps: 100
