# A tagger of chemicals and diseases: cased BERT-base on BC5CDR.
output: runs/tag-bc5cdr
tasks: [bc5cdr]
encoder: google-bert/bert-base-cased
max_length: 512
learning_rate: 7.0e-5
batch_size: 2  # windows, which are mostly whole abstracts
epochs: 4
eval_steps: 10000  # Dev is as large as train, so it is scored only at the end.
checkpoint_steps: 100
