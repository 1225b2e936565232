# Study: what a multi-task stage adds to 200 rows of a medical target, over five seeds.
output: runs/transfer
seeds: 5
pretrain: pretrain-transfer
finetune:
  tasks: [check-covid]
  max_length: 128
  freeze: 3
  batch_size: 8
  learning_rate: 1.0e-4
  epochs: 4
  eval_steps: 10000  # only at the end
ablate:
  targets: [check-covid, healthver-sample]
  tasks: [alone]
  train_rows: [200]
  one_first_stage: true
  stages: runs/transfer/stages
  arms:
    multi-task:
      set: {epochs: 2}  # it has less left to learn than the plain encoder
      against: alone
      question: Does the multi-task stage help?
