# The mix that the benchmarks train on, fixed so that their figures stay comparable if `open` changes.
base: pretrain-open
tasks: [mnli-sample, snli-sample, nli-new-protocols, rte, mrpc, quora-sample, stsb, qnli-sample, cola, sst2]
mixing:
  cap: 20000
  caps: {snli-sample: 9000, nli-new-protocols: 9000, quora-sample: 3000, cola: 3000, sst2: 4000}
