# Study: what a multi-task stage without SNLI adds to few rows of SNLI. 549 is 0.1% of its training set.
output: runs/transfer-snli
seeds: 1
pretrain: pretrain-transfer
finetune:
  tasks: [snli-small]
  max_length: 128
  freeze: 3
  batch_size: 8
  learning_rate: 1.0e-4
  max_steps: 100
  eval_steps: 100
ablate:
  tasks: [alone, all]
  train_rows: [32, 549]
  one_first_stage: true
  stages: runs/transfer/stages
