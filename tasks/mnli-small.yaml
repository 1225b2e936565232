description: About 400 and 200 pairs of mnli-sample, enough to keep a large encoder from forgetting
type: pair
labels: [entailment, neutral, contradiction]
metrics: [accuracy]
dropout: 0.3
quoting: false
splits:
  train: {files: mnli_train.tsv, part: [0, 0.02]}
  dev: {files: mnli_val.tsv, part: [0, 0.04]}
data_subfolder: mnli_sample
url: https://raw.githubusercontent.com/ssp573/Natural-Language-Inference-Classification/c31036dc0fa8006d8d5552f455b70a974bb856b0/data
checksums:
  mnli_train.tsv: 2e5990152666039130ecfcb96cdbf52667ce4c38bef444d89f7e2a6453df8217
  mnli_val.tsv: a9c9ec6d208706f166cc5a98d5ef39f79fb8b21a85eb4cd2bccef50a661d8ea6
