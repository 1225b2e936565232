"""These are published figures, as accuracy in percent. They are never mixed with measured ones."""

CHOPRA = "Chopra, Gupta and Kaushik (2019)"
LU = "Lu, Fang, Yan and Li (2019)"
LEHMAN = "Lehman et al. (2023)"

# Chopra et al.'s systems, by their keys in scripts/papers/grid.py: (name, MedNLI dev, MEDIQA test).
SYSTEMS = {
    "mtdnn-knowledge": ("MT-DNN + knowledge", 81.2, 81.3),
    "mtdnn": ("MT-DNN", 80.1, 80.5),
    "glove/infersent": ("InferSent", 73.5, None),
    "glove/esim": ("ESIM", 73.1, None),
    "bicnn-mi": ("Bi-CNN-MI", 54.1, 53.6),
    "features": ("Features", 51.9, 49.4),
}
SYSTEMS_NOTE = (
    "The published InferSent and ESIM figures equal Lu et al.'s GloVe row, so they are probably MedNLI test "
    "scores. The challenge's official baseline scored 71.4 on MEDIQA."
)

# Lu et al.'s word vectors: (name, then MedNLI test for each of WORD_SYSTEMS).
WORD_SYSTEMS = ("InferSent", "ESIM", "ESIM + definitions")
VECTORS = {
    "glove": ("GloVe (Common Crawl)", 73.5, 73.1, 74.2),
    "bioasq": ("fastText (BioASQ)", 74.1, 73.3, 75.3),
    "mimic": ("fastText (MIMIC-III)", 75.8, 74.3, 77.8),
    "glove-bioasq": ("GloVe → BioASQ", 74.2, 74.5, 76.5),
    "glove-bioasq-mimic": ("GloVe → BioASQ → MIMIC-III", 76.2, 74.9, 77.6),
    "wikipedia-mimic": ("fastText (Wikipedia) → MIMIC-III", 76.6, 74.8, 77.1),
}

# Lu et al.'s ways to read definitions: (name, MedNLI dev, MedNLI test).
ABLATIONS = {
    "lstm-no-attention": ("LSTM", 77.8, 76.3),
    "no-attention": ("BiLSTM", 76.7, 77.0),
    "lstm": ("LSTM with attention", 77.6, 76.8),
    "esim-definitions": ("BiLSTM with attention", 77.9, 77.8),
}

# The table of published figures that ends a leaderboard, and the tasks that it bears on.
TASKS = ("mednli", "mediqa-nli")
COLUMNS = ("Source", "System", "Dev", "Test", "Test set")
ROWS = (
    *((CHOPRA, name, dev, test, "MEDIQA-NLI") for name, dev, test in SYSTEMS.values() if test),
    (LU, "ESIM + definitions (MIMIC-III vectors)", *ABLATIONS["esim-definitions"][1:], "MedNLI"),
    (LU, "ESIM (MIMIC-III vectors)", None, VECTORS["mimic"][2], "MedNLI"),
    (LU, "InferSent (MIMIC-III vectors)", None, VECTORS["mimic"][1], "MedNLI"),
    (LEHMAN, "RoBERTa-large-PM-M3-Voc (345M weights)", None, 90.0, "MedNLI"),
    (LEHMAN, "GatorTron-base (345M)", None, 88.3, "MedNLI"),
    (LEHMAN, "Clinical-T5-Large (770M)", None, 87.2, "MedNLI"),
    (LEHMAN, "RoBERTa-large (345M)", None, 85.2, "MedNLI"),
)
