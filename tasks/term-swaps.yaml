description: Sentences of public notes with a term swapped for its synonym, parent, child or sibling in the open terminology
type: pair
labels: [not_entailment, entailment]
metrics: [accuracy]
generator: term-swaps
splits:
  train: {}
  dev: {}
  test: {}
