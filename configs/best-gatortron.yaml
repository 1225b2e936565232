# Recipe: best, with GatorTron-base, which first learns open-domain inference. Needs GPUs.
base: best
output: runs/best-gatortron
encoder: UFNLP/gatortron-base
pretrain: pretrain-best-gatortron
sweep:
  first_stage: null
  learning_rate: [1.0e-5, 2.0e-5, 3.0e-5]
