# Recipe: best, with BioClinical ModernBERT, which first learns open-domain inference. Needs GPUs.
base: best
output: runs/best-modernbert
encoder: thomas-sounack/BioClinical-ModernBERT-large
pretrain: pretrain-best-modernbert
sweep:
  first_stage: null
  learning_rate: [1.0e-5, 3.0e-5, 5.0e-5]
