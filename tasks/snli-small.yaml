description: snli-sample with a small dev and a small test from its second file, for learning curves on a CPU
type: pair
labels: [entailment, neutral, contradiction]
aliases: {1: neutral, 2: contradiction, 3: entailment}
metrics: [accuracy]
splits:
  train: {files: train.csv, header: &header [label, label_again, premise, hypothesis]}
  dev: {files: test.csv, header: *header, part: [0, 0.05]}
  test: {files: test.csv, header: *header, part: [0.05, 0.3]}
data_subfolder: snli_sample
url: https://raw.githubusercontent.com/academic-repository/cat/9c98ebb0d26edad9a3c8e8a7314a867e1b451d81/data/snli
checksums:
  train.csv: f1bca476f3011e031e634862b2a42294a1e5bcd6187daae82b1187f529d60613
  test.csv: 89d5aa158b10c3212c6f1c59e3996327e7c6ee6ea83da2527c99ee5a4817326a
