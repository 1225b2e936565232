# The checker's finder of omissions: one adapter for two tasks, beside the frozen sentence encoder.
output: runs/omissions
tasks: [source-facts, fact-coverage]
target: null
encoder: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
adapter:
  layers: [1, 3, 6]
  neighbours: 2
  cues: [
    full stop, question mark, comma, line break,
    content word, number, times in source, times before, place in source, length of source,
    clinician speaks, other speaks, term, denied in source, unasserted in source, fact word,
    times said, spelt alike, word in note, word in evidence, stem in note, stem in evidence,
    phrase in note, phrase in evidence, amount in note, amount in evidence,
    synonym in note, synonym in evidence, term alike, term opposite, term unasserted,
    meaning in note, meaning in evidence, claim's meaning,
  ]
checker: {sentence_encoder: *encoder, caution_for_omissions: 0.6}
max_length: 512
keep_states: runs/notes-states.sqlite
mixing: {caps: {fact-coverage: 4500}}
batch_size: 16
learning_rate: 1.5e-3
weight_decay: 0.05
epochs: 10
eval_steps: 10000  # only at the end, since dev loss does not count the marks
