# The demo's clinical stage: the bundled, invented sample, with facts from the embedded terminology.
output: runs/finetune-demo
tasks: [clinical-sample]
init_from: runs/demo/pretrain/model
terminology: embedded
knowledge:
  method: facts
  learning_rate: 1.0e-3  # for method=paper, whose branch starts from zero and gets few updates
freeze: 4  # of 12 layers, which saves a fifth of the time; null trains them all
learning_rate: 1.0e-4
batch_size: 16
epochs: 2
