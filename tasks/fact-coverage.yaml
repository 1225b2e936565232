description: A note's nearest passages beside a source's words for a fact, and whether the note has that fact; model-labelled
type: pair
labels: [covered, partly covered, omitted]
metrics: [accuracy]
generator: fact-coverage
splits:
  train: {}
  dev: {}
