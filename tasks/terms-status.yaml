description: Is the finding present, absent or possible? Generated from the embedded terminology
type: single
labels: [present, absent, possible]
metrics: [accuracy]
generator: terminology
splits:
  train: {size: 2000}
  dev: {size: 120}
