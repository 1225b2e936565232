# Recipe: aims at the MedNLI record, with a large encoder, a sweep, five seeds and their ensemble. Needs a GPU.
output: runs/best
pretrain: pretrain-best
finetune: finetune-best
sweep:
  first_stage: [false, true]  # the encoder knows inference already, so dev says whether more tasks help
  learning_rate: [5.0e-6, 1.0e-5, 2.0e-5]
seeds: 5
ensemble: true
