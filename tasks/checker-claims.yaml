description: The claims of note-claims and those of machine-written notes, with their wrong words, evidence, kind and severity; model-labelled
type: pair
labels: [entailment, neutral, contradiction]
metrics: [accuracy]
generator: checker-claims
targets:
  wrong words: {type: words, weight: 3}
  evidence: {type: sentences, weight: 0.5}
  kind:
    type: label
    labels: [invented, stock, detail, negation, value, side, term, person, status, identity, garbled]
    weight: 0.2
  severity: {type: label, labels: [minor, major], weight: 0.3}
splits:
  train: {}
  dev: {}
  unlabelled: {}
