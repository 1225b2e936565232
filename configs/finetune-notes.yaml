# The note checker: an adapter and five heads beside a frozen encoder, on claims with their evidence.
output: runs/finetune-notes
tasks: [checker-claims]
encoder: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb
second_reader: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli@b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7
omissions: checker  # the one that ships; `make notes` trains it anew
terminology: embedded
knowledge: {method: facts}
adapter:
  layers: [6, 8, 10, 12]
  cues: [
    content word, times said, spelt alike, word in note, word in evidence, stem in note, stem in evidence,
    phrase in note, phrase in evidence, amount in note, amount in evidence,
    synonym in note, synonym in evidence, term, term alike, term opposite, term unasserted,
    meaning in note, meaning in evidence, claim's meaning,
  ]
checker:
  sentence_encoder: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  evidence: 400
  evidence_per_character: 4
  most_evidence: 1000
  evidence_for_speech: 200
  least_gain: 0.16
  doubtful: [0.2, 0.87]
  caution_for_speech: 1.25
keep_states: runs/notes-states.sqlite
learning_rate: 1.0e-3
weight_decay: 0.05
epochs: 4
select_by: loss
