import random
import re
from pathlib import Path

import pytest
import yaml

from biomtdnn.knowledge.facts.measurements import Measurement
from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.values.substances import substance_in
from biomtdnn.text.values.units import convert, unit_at

ROOT = Path(__file__).parents[3]
RANGES = yaml.safe_load((ROOT / "biomtdnn/knowledge/facts/lists/ranges.yaml").read_text("utf-8"))["measures"]
LISTS = FactLists.read()


def measurements(text, lists=LISTS):
    return lists.ranges.read(Document.parse(text), TextRules.built_in())


# Each text is one measurement from its first character to its last. Texts are separated by " | ".
READINGS = [
    ("temperature", "high", "T 39.2 | febrile to 102 | Tmax 100.4 F | temp 38°C | fever of 103 degrees"),
    ("temperature", "normal", "T 98.6 | temperature was 36.8 C | T 99.5F"),
    ("temperature", "low", "temp of 28.4 C | T 93"),
    ("heart rate", "high", "HR 130s | HR 110-120 | pulse 124 bpm | tachycardic to the 140s"),
    ("heart rate", "low", "HR 38 | HR in the 40s | HR in the low 50's | HR dropped to the 30s"),
    ("blood pressure", "low", "BP 80/40 | SBP 70s | BP fell from 130/80 to 78/44 mmHg"),
    ("blood pressure", "normal", "BP 118/74 | BP 120s/70s"),
    ("blood pressure", "high", "BP up to 230/120 | BP 170/55 | BP 128/100"),
    ("mean arterial pressure", "low", "MAP 52"),
    ("respiratory rate", "high", "RR 34 | respiratory rate of 28 breaths per minute"),
    ("oxygen saturation", "low", "sat 84% | SpO2 86 | O2 sats in the 70s"),
    ("body mass index", "high", "BMI 42 kg/m2"),
    ("ejection fraction", "low", "EF 20-25% | LVEF of 30%"),
    ("Glasgow coma scale", "low", "GCS 3 | GCS 7/15"),
    ("sodium", "low", "Na-128 | Na=119"),
    ("potassium", "high", "K 6.1 | K+ of 6.1 | potassium was 6.1 mEq/L | K6.1"),
    ("chloride", "low", "Cl 84"),
    ("bicarbonate", "low", "Bicarb 9"),
    ("blood urea nitrogen", "high", "BUN 88"),
    ("creatinine", "high", "Cr: 3.4 | creatinine rose from 1.1 to 3.4 | Cr 1.1 -> 2 -> 3.4 | Cr 310 µmol/L"),
    ("creatinine", "normal", "Cr 80 | Cr steady at 1.0 | Cr improved from 3.4 mg/dL to 0.9 mg/dL"),
    ("glomerular filtration rate", "low", "eGFR 22 mL/min/1.73 m2"),
    ("glucose", "low", "glucose 42 | glucose 2.1 | glucose 30 mg/dL"),
    ("glucose", "high", "blood sugar 480 | glucose 30 mmol/L"),
    ("hemoglobin A1c", "high", "hemoglobin A1c 11.2% | A1c 9"),
    ("calcium", "high", "Ca 13.9 | calcium 3.2 mmol/L"),
    ("magnesium", "low", "Mg 0.9 mg/dL"),
    ("phosphate", "high", "phos 7.8"),
    ("white blood cell count", "high", "WBC 24,500 | WBC 24.5 | WBC 18 x10^9/L"),
    ("neutrophil count", "low", "ANC 200 | ANC 0.4"),
    ("hemoglobin", "low", "Hgb 6.1 | Hb 72 g/L | Hgb dropped to 7"),
    ("hematocrit", "low", "Hct 21%"),
    ("platelet count", "low", "plt 45k | platelets 45,000 | plt 31"),
    ("mean corpuscular volume", "high", "MCV 112"),
    ("INR", "high", "INR 8.4"),
    ("lactate", "high", "lactate 5.2 | lactate of 7"),
    ("pH", "low", "pH 7.12"),
    ("carbon dioxide pressure", "high", "pCO2 78 | PaCO2 9 kPa"),
    ("oxygen pressure", "low", "PaO2 48"),
    ("AST", "normal", "AST 22"),
    ("ALT", "high", "ALT 1,240 U/L"),
    ("alkaline phosphatase", "high", "alk phos 410"),
    ("bilirubin", "high", "T bili 8.2 | bilirubin 120 umol/L"),
    ("albumin", "low", "albumin low at 2.4 g/dL"),
    ("lipase", "high", "lipase 2400"),
    ("creatine kinase", "high", "CK of 6,200"),
    ("BNP", "high", "BNP 1800"),
    ("TSH", "low", "TSH 0.01"),
    ("ferritin", "low", "ferritin 4"),
    ("C-reactive protein", "high", "CRP 140 | CRP 5 mg/dL"),
    ("sedimentation rate", "high", "ESR 95 mm/hr"),
    ("LDL cholesterol", "high", "LDL 192"),
    ("triglycerides", "high", "triglycerides 1,900"),
    ("uric acid", "high", "uric acid 11"),
    ("anion gap", "high", "anion gap 28"),
    ("troponin", "high", "troponin T 2.3 ng/mL | TnI 450 ng/L"),
]

NOTHING = [
    ("other unit", "Hgb 7 mmol/L | Ca 9 mEq/L | A1c 9 mmol/mol | K 6 furlongs | WBC 20/hpf | Na 128 mg"),
    ("two units", "glucose 30 | CRP 5 | Mg 0.9 | bili 12 | phos 1.2 | lactate 12 | ANC 20"),
    ("no unit", "troponin 2.3 | troponin T 39"),
    ("dose", "K 40 mEq given | Mg 2 g IV | calcium 500 mg | vitamin K 10 | vitamin K 5 | albumin 5%"),
    ("dose", "gave Mg 2 | K 4 mEq/L infusion | bicarb 8.4% | Mg 2 was given"),
    ("change", "Hgb dropped by 2 | Hgb fell 2 points | Hgb fell 4 | a drop in Hgb of 4 | Hgb 4 g/dL lower"),
    ("change", "Cr up from 1.1 | baseline Cr 1.0"),
    ("goal", "goal INR 2-3 | INR goal 2.5 | hold for HR < 60 | call if SBP 80 or HR 130 | T 38.5 or higher"),
    ("goal", "INR 2-3 is the goal. | keep sats 88"),
    ("specimen", "urine sodium 110 | CSF glucose 40 | pleural pH 7.1 | ionized calcium 1.6 | VBG pO2 42"),
    ("specimen", "CSF with 94% polys, glucose 42 | glucose 40 in the CSF | UA: WBC 50"),
    ("other thing", "CA 19-9 | Ca 19-9 | CA-125 | T 10 | T4 | T4 39 | T39 | CK-MB 500 | NT-pro BNP 450"),
    ("other thing", "direct bili 0.9 | transferrin sat 55% | pulse pressure 40 | BUN/Cr 22"),
    ("ratio", "HR 0.65 | RR 1.8, 95% CI 1.2-2.4 | RR 4.5 | RR 6 (95% CI 3-9)"),
    ("fetus", "fetal heart rate 140 | FHR 140"),
    (
        "duration or count",
        "fever 40 days ago | febrile for 39 hours | platelets 2 units | INR 3 times a week",
    ),
    ("date or time", "INR 3/14 | K 6:30 | Hgb 10-12-2020"),
    ("implausible", "K 61 | Na 12 | HR 900 | BP 40/80 | BP 900/100 | sat 140% | T 60 | Cr 1,5"),
    (
        "child",
        "4 mo boy with RR 68 | newborn, HR 150 | 3-year-old with HR 120 | 17F, HR 39 | DOL 3, bili 19.5",
    ),
    ("grey zone", "Hgb 12.5 | Cr 1.3 | T 37.8 | BP 134/82 | BP 110/45 | sat 92% | HR 90-110 | sats 90s"),
]


@pytest.mark.parametrize(
    ("text", "name", "level"),
    [(t, name, level) for name, level, texts in READINGS for t in texts.split(" | ")],
)
def test_a_value_is_read_alone_and_in_a_sentence(text, name, level):
    assert [(m.start, m.end, m.name, m.level) for m in measurements(text)] == [(0, len(text), name, level)]
    [found] = measurements(f"Her {text} on arrival.")
    assert (found.start, found.end, found.level) == (4, 4 + len(text), level)


def test_every_measure_has_an_example():
    assert {name for name, _, _ in READINGS} == set(RANGES)


@pytest.mark.parametrize(("kind", "text"), [(kind, t) for kind, texts in NOTHING for t in texts.split(" | ")])
def test_an_unclear_value_gives_nothing(kind, text):
    assert measurements(text) == []


@pytest.mark.parametrize(
    ("text", "name", "level", "meanings"),
    [
        ("Ca 13.9", "calcium", "high", ("high calcium", "hypercalcemia", "hypercalcemic")),
        ("HR 38", "heart rate", "low", ("slow heart rate", "bradycardia", "bradycardic")),
        ("K 4.1", "potassium", "normal", ("normal potassium",)),
        ("T 39.2", "temperature", "high", ("fever", "high temperature", "febrile")),
        ("T 36.9", "temperature", "normal", ("normal temperature", "no fever")),
    ],
)
def test_meanings(text, name, level, meanings):
    assert measurements(text) == [Measurement(0, len(text), name, level, meanings)]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("", []),
        ("T 39 HR 120 BP 80/40 RR 18, sat 95% on RA", ["T 39", "HR 120", "BP 80/40", "RR 18", "sat 95%"]),
        ("Urine sodium 110, serum sodium 121, HR 50", ["sodium 121", "HR 50"]),
        ("Goal MAP 70. Lactate 4.4", ["Lactate 4.4"]),
        ("INR 4.5 (goal 2-3)", ["INR 4.5"]),
        ("Cr 3.4 from 1.1", ["Cr 3.4"]),
        ("Na 140 K 4.1 plt 45 K", ["Na 140", "K 4.1", "plt 45 K"]),
        ("Cr 5.8 today, was 0.9 last month", ["Cr 5.8"]),
        ("Cr was 1.1 and rose to 3.4; K 4.0, now 6.1", ["Cr was 1.1 and rose to 3.4", "K 4.0, now 6.1"]),
        ("BP 80/40, now on pressors", ["BP 80/40"]),
        ("Hgb dropped from 12 to 7 over two days", ["Hgb dropped from 12 to 7"]),
        ("HR 120 to 130, SBP 80 to 150, Hgb dropped 4 to 9", ["HR 120 to 130"]),
        ("67-year-old, Child-Pugh C, on baby aspirin, INR 2.2", ["INR 2.2"]),
        ("45F with a 16F Foley, T 101.2F", ["T 101.2F"]),
    ],
)
def test_spans_in_a_note(text, spans):
    assert [text[m.start : m.end] for m in measurements(text)] == spans


@pytest.mark.parametrize(
    ("text", "plainest"),
    [
        ("Potassium 3.5 - 5.0 mmol/L 6.8 (H)", "high potassium"),
        ("Potassium (3.5-5.0 mmol/L): 2.6", "low potassium"),
        ("| Sodium | 135-145 | 118 | mmol/L |", "low sodium"),
        ("Hemoglobin, blood\t12.5\tg/dL\t13.5-17.5", "low hemoglobin"),
        ("Test   Reference range   Result\nSerum sodium   135-145   118", "low sodium"),
        ("Aspartate aminotransferase (AST)  45 U/L  (0-40)", "high AST"),
        ("Her glucose was 105 mg/dL 70-99 on Monday.", "high glucose"),
        ("Her CRP was 8 mg/dL (N = 0-10) today.", "normal C-reactive protein"),
        ("Her Hgb was 12.5 (12-16) today.", "normal hemoglobin"),
        ("Her ESR was 25 mm/hr (normal for men: 0-15; women: 0-20).", "high sedimentation rate"),
        ("Her troponin was 0.06 (ref <0.04).", "high troponin"),
        ("Her ALT was 50 U/L, normal range 7 to 56.", "normal ALT"),
        ("Potassium is high at 5.1 mmol/L (reference range 3.5-5).", "high potassium"),
        ("Her temperature was 37.4 C (normal 36.1-37.2).", "high temperature"),
        ("The infant's ALP was 300 U/L (normal 150-420).", "normal alkaline phosphatase"),
        ("Her INR was 2.5 (goal 2-3).", "high INR"),
        ("Her creatinine was 3.4 (1.0-1.2 last year).", "high creatinine"),
        # A range's own ends are no value.
        ("Potassium 3.5 - 5.0 mmol/L", None),
        ("Potassium 3.5 mmol/L - 5.0 mmol/L", None),
        ("Her creatinine 0.7\u20141.3 was not done.", None),
        ("She had HR 60-100 bpm 130 on the chart.", None),
        # The range is in another unit, is in doubt, or disagrees with the note's own word.
        ("Her platelets were 200,000 (150-400).", None),
        ("Her INR was 2.5 (2-3).", None),
        ("Her ESR was 18 mm/hr (normal for men: 0-15; women: 0-20).", None),
        ("Her CRP was 8 mg/dL (N = 0 ?? 10).", None),
        ("Her potassium was elevated at 5.0.", None),
        ("She had a low sodium of 135.", None),
        ("Potassium 5.0 mmol/L (H)", None),
        ("Mean cell hemoglobin 25 pg (27-33)", None),
        ("WBC 8 /hpf (0-5)", None),
        ("INR 2.5 (2.0-3.0)", None),
        ("Creatinine clearance 0.9 mL/s (1.5-2.3)", None),
    ],
)
def test_what_the_note_prints_beats_the_built_in_range(text, plainest):
    assert [found.meanings[0] for found in measurements(text)] == [plainest] * bool(plainest)


@pytest.mark.parametrize(
    "layout", ["{v} ({r})", "{r}   {v}", "({r}): {v}", "| {r} | {v}", "was {v} [ref {r}]."]
)
def test_a_value_is_compared_with_the_range_printed_beside_it(layout):
    draw = random.Random(0)
    for _ in range(100):
        low, high, value = draw.randint(130, 137), draw.randint(142, 148), draw.randint(125, 153)
        [found] = measurements("Sodium " + layout.format(v=f"{value} mmol/L", r=f"{low} - {high}"))
        assert found.level == ("low" if value < low else "high" if value > high else "normal")


def test_the_ranges_saved_by_the_first_release_read_printed_ones_too():
    released = FactLists.read(ROOT / "tests/release/format-1/runs/facts/model/facts")
    assert [m.level for m in measurements("Potassium 3.5 - 5.0 mmol/L 6.8 (H)", released)] == ["high"]


def test_a_saved_models_ranges_decide_which_units_are_read():
    released = FactLists.read(ROOT / "tests/release/format-1/runs/facts/model/facts")
    assert measurements("Lactate was 4.5 mEq/L.") and not measurements("Lactate was 4.5 mEq/L.", released)


def test_the_ranges_convert_units_as_the_checks_do():
    for name, measure in RANGES.items():
        factors = measure["units"] | measure.get("rare_units", {})
        first, *others = (unit_at(unit, 0)[0] for unit in factors)
        for unit, (factor, *_) in zip(others, list(factors.values())[1:], strict=True):
            if name not in ("temperature", "hematocrit"):  # an offset, and a share written as L/L
                assert convert(1, unit, first, substance_in(name)) == pytest.approx(factor, rel=0.001), name


@pytest.mark.parametrize("piece", ["K 6.1, ", "K ", "1", " ", "1 to ", "was ", "urine ", "1,000", "-"])
def test_a_long_repetitive_text_gives_only_its_real_values(piece):
    repeats = 100_000 // len(piece)
    text = "Cr " + piece * repeats
    assert [text[m.start : m.end] for m in measurements(text)] == ["K 6.1"] * repeats * (piece == "K 6.1, ")


def test_no_name_is_shared():
    aliases = [alias for m in RANGES.values() for alias in {alias.lower() for alias in m["names"]}]
    assert len(aliases) == len(set(aliases))


def test_the_manual_gives_the_same_limits():
    def row(name, unit, m):
        low, high = (str(m[level][0]) if level in m else "" for level in ("low", "high"))
        return [name, unit, low, "{} to {}".format(*m["normal"]), high]

    expected = [row(name, ", ".join(m["units"]), m) for name, m in RANGES.items()]
    expected.insert(3, row("diastolic pressure", "mmHg", RANGES["blood pressure"]["second"]))
    table = (
        (ROOT / "docs/knowledge/facts.md").read_text("utf-8").split("# Built-in ranges")[1].split("\n#")[0]
    )
    rows = [[cell.strip() for cell in line.split("|")] for line in re.findall(r"^\|(.*)\|$", table, re.M)]
    assert [cells[:5] for cells in rows[2:]] == expected
