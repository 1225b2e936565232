# What the relations method costs on public medical sets, whose labels seldom need a path.
base: study-knowledge
output: runs/study-knowledge-cost
tasks: [check-covid]
batch_size: 16
epochs: 2
ablate:
  targets: [check-covid, mqp, healthver-sample, rqe]
  train_rows: [1000]
  shuffled: false
  arms: null
