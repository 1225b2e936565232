# The multi-task stage as published: BERT-base on GLUE and SNLI. Needs GPUs.
output: runs/paper/pretrain
tasks: [mnli, snli, rte, wnli, qqp, mrpc, qnli, stsb, cola, sst2]
target: null
pair_head: san
optimizer: adamax
learning_rate: 5.0e-5
batch_size: 32
epochs: 5
