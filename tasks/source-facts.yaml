description: Stretches of transcripts and notes, with the words that state an important fact; model-labelled
type: single
labels: [none, facts]
metrics: [accuracy]
generator: source-facts
targets:
  fact: {type: words, weight: 6}
  opening: {type: words, weight: 12}
  major: {type: words, weight: 3}
  complaint: {type: words, weight: 3}
  finding: {type: words, weight: 3}
  denial: {type: words, weight: 3}
  history: {type: words, weight: 3}
  medication: {type: words, weight: 3}
  allergy: {type: words, weight: 3}
  result: {type: words, weight: 3}
  diagnosis: {type: words, weight: 3}
  plan: {type: words, weight: 3}
  follow-up: {type: words, weight: 3}
splits:
  train: {}
  dev: {}
