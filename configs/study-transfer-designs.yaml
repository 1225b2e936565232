# Study, on dev alone: the baseline's rate, and ways to use other tasks, with 200 rows of a medical target.
output: runs/transfer-designs
seeds: 1
evaluate_test: false
pretrain: pretrain-transfer
finetune:
  tasks: [check-covid]
  max_length: 128
  freeze: 3
  batch_size: 8
  learning_rate: 1.0e-4
  epochs: 2
  eval_steps: 10000  # only at the end
ablate:
  targets: [check-covid, mqp]
  tasks: [all]
  train_rows: [200]
  one_first_stage: true
  stages: runs/transfer/stages
  arms:
    alone at 1e-4: {like: alone, set: {epochs: 4}, against: all}
    alone at 3e-4: {like: alone, set: {epochs: 4, learning_rate: 3.0e-4}, against: all, targets: check-covid}
    MNLI in the mix: {set: {tasks: [TARGET, mnli-small], mixing.caps.mnli-small: 96}, targets: check-covid}
    uncertainty: {like: MNLI in the mix, set: {task_balance: uncertainty}, targets: check-covid}
    surgery: {like: MNLI in the mix, set: {task_balance: surgery}, targets: check-covid}
    agreement: {like: MNLI in the mix, set: {task_balance: agreement}, targets: check-covid}
