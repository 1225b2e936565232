description: Claims with planted errors about public notes, each with the evidence that verify gathers; model-labelled
type: pair
labels: [entailment, neutral, contradiction]
metrics: [accuracy]
generator: note-claims
splits:
  train: {}
  dev: {}
