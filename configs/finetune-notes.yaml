# The note checker: an adapter and five heads beside a frozen encoder, on claims with their evidence.
output: runs/finetune-notes
tasks: [checker-claims]
encoder: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb
omissions: checker  # the one that ships; `make notes` trains it anew
terminology: embedded
knowledge: {method: facts}
adapter:
  layers: [6, 8, 10, 12]
  int8: true
checker:
  sentence_encoder: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  evidence: 400
  evidence_per_character: 4
  most_evidence: 1000
  evidence_for_speech: 200
  least_gain: 0.16
  caution_for_speech: 0.55
keep_states: runs/notes-states.sqlite
learning_rate: 1.0e-3
weight_decay: 0.05
epochs: 4
select_by: loss
