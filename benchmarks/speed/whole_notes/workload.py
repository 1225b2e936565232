"""The notes and the stock models that the benchmark uses."""

from biomtdnn.data.real_errors import CLINICIAN, LabelledNote, read_labelled_notes

STOCK = {
    "base": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli@6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "large": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    "@b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
}
NOTES = 6
FIRST_SOURCE, FIRST_CLAIM = "She has a cough. She takes lisinopril 10 mg daily.", "She has a cough."


def whole_notes(count: int) -> list[LabelledNote]:
    """Take machine-written test notes at even steps of length, each of another visit."""
    notes = [one for one in read_labelled_notes("test") if one.system != CLINICIAN]
    notes.sort(key=lambda one: (len(one.text), one.visit))
    chosen: dict[str, LabelledNote] = {}
    for step in range(count):
        later = notes[len(notes) * (2 * step + 1) // (2 * count) :]
        if note := next((one for one in later if one.visit not in chosen), None):
            chosen[note.visit] = note
    return list(chosen.values())
