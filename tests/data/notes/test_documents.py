"""HTML, Markdown, DOCX, C-CDA, plain text and transcripts give text that a Document reads rightly."""

import datetime

import pytest

from biomtdnn import BiomtdnnError, Note
from biomtdnn.data.notes import docx as docx_reader
from biomtdnn.text.document import Document
from tests.data.notes.exports import cda, docx, encoded, read, text_of, zipped


def marks(text, words):
    start = text.index(words)
    return Document.parse(text).assertion(start, start + len(words))


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<h1>Plan</h1><p>No\n  <b>fe</b>ver.<br>Rest.", "## Plan\n\nNo fever.\nRest."),
        ("<ol start=3><li>Gout<ul><li><p>left toe</ul><li>Asthma</ol>", "3. Gout\n   - left toe\n4. Asthma"),
        ("<p>WBC 4 x10<sup>9</sup>/L, 30 kg/m<sup>2</sup>", "WBC 4 x10^9/L, 30 kg/m2"),
        ("<p>K <3.5 &amp; Hb <LLN today</p><p>Next</p>", "K <3.5 & Hb <LLN today\n\nNext"),
        ("<p>The <del>left</del> right<i style='display: none'> left</i> knee", "The right knee"),
        ("<style>.s1{text-decoration:line-through}</style><p><i class='a s1'>50</i> 5 mg", "5 mg"),
        ("<html><script/><body>One.</body></html><p>Addendum.<script>x</script>", "One.\n\nAddendum."),
        ("<div>A</div><div>&nbsp;</div><pre>Na   140\nK    4</pre>", "A\n\nNa   140\nK    4"),
        ("<p><input type=checkbox checked>Cough <input type=checkbox>Fever", "[x] Cough [ ] Fever"),
        ("<p>Pain: <select><option>mild<option selected>severe</select>", "Pain: severe"),
        ("<p><b>Ward Round</b><p><b>Gout</b><p>Rest.", "**Ward Round**\n\nGout\n\nRest."),
        ("<table><tr><td><h2>Plan</h2>Rest.<td>Fluids.</table>", "### Plan\n\nRest.\nFluids."),
        (
            "<table><tr><th>Drug<th>Dose<th>Days<tr><td rowspan=2>Prednisone<td>20 mg<br>Oral<td>3"
            "<tr><td>10 mg<td>4<tr><td colspan=2>Total<td>7</table>",
            "| Drug | Dose | Days |\n| --- | --- | --- |\n| Prednisone | 20 mg; Oral | 3 |\n"
            "| Prednisone | 10 mg | 4 |\n| Total |  | 7 |",
        ),
    ],
)
def test_html(tmp_path, page, text):
    assert text_of(tmp_path, "note.html", page) == text


def test_a_document_reads_the_headings_lists_and_tables(tmp_path):
    page = """<h1>Family history</h1><p>Diabetes</p><h1>Ward round</h1><p>Gout</p>
    <p>Denies the following:</p><ul><li>Fever</li><li>Rash</li></ul><h1>Results</h1>
    <table><tr><td>Sodium</td><td>128 mmol/L</td><td>135-145</td></tr></table>
    <table><tr><th></th><th>Yes</th><th>No</th></tr><tr><td>Cough</td><td></td><td>X</td></tr></table>"""
    text = text_of(tmp_path, "note.html", page)
    assert marks(text, "Diabetes").family and not marks(text, "Gout").family
    assert marks(text, "Rash").negated and marks(text, "Cough").negated
    assert [row.level for row in Document.parse(text).lab_rows] == ["low"]


def test_markdown_keeps_the_signs_that_mean_something(tmp_path):
    kept = "# Gout\n\n+ cough\n\n- fever\n\n> 5 mm, 2*3 cm and 4*5 cm\n\n[Patient]: No.\n\n"
    kept += "| a |\n|---|\n| b | c |"
    assert text_of(tmp_path, "a.md", kept) == kept
    marked = "**No** rash on the ~~left~~ right, see [scan](scan.png)\nHb <LLN"
    assert text_of(tmp_path, "b.md", marked) == "No rash on the right, see scan\nHb <LLN"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_text_stays_as_it_is(tmp_path, encoding):
    text = "  <doctor> 38°C?\r\n<patient> No.\r\n"
    assert read(tmp_path, "visit.txt", text.encode(encoding)) == [Note(text, "visit.txt", None, "visit")]


def test_a_stated_encoding_is_followed(tmp_path):
    page = '<html><meta charset="windows-1252"><title>Round</title>5 µg'.encode("cp1252")
    assert read(tmp_path, "a.htm", page) == [Note("5 µg", "a.htm", None, "Round")]


def test_docx_with_tracked_changes_and_a_table(tmp_path):
    run = "<w:r><w:t xml:space='preserve'>{}</w:t></w:r>".format
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("Na", "140"))
    body = (
        f"<w:p><w:pPr><w:pStyle w:val='Heading1'/></w:pPr>{run('Plan')}</w:p>"
        f"<w:p><w:del>{run('Left')}</w:del><w:ins>{run('Right')}</w:ins>{run(' knee')}</w:p>"
        f"<w:p>{run('Fever')}<w:r><w:tab/></w:r>{run('No')}</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    )
    assert text_of(tmp_path, "a.docx", docx(body)) == "## Plan\n\nRight knee\n\nFever\tNo\n\n| Na | 140 |"


def test_a_docx_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(docx_reader, "MAX_XML_BYTES", 10_000)
    with pytest.raises(BiomtdnnError, match="limit of 10,000 bytes"):
        read(tmp_path, "a.docx", docx("<w:p/>" * 2_000))


def test_cda_sections(tmp_path, caplog):
    body = """<structuredBody><component><section><title>Family history</title><text>Asthma</text>
    </section></component><component><section><text><list listType="ordered">
    <item>Gout, <content revised="delete">left <sub>1</sub></content>right
    toe<footnote>by X-ray</footnote></item>
    </list></text><component><section><title>Drugs</title><entry/></section></component>
    </section></component></structuredBody>"""
    [note] = read(tmp_path, "a.xml", cda(body))
    text = "## Family history\n\nAsthma\n\n## Untitled section\n\n1. Gout, right toe (by X-ray)\n\n### Drugs"
    date = datetime.datetime(2024, 3, 4, 14, 30, tzinfo=datetime.UTC)
    assert note == Note(text, "d1", date, "Progress note", "p1")
    assert "struck-out" in caplog.text and "coded entries and no text" in caplog.text


def test_cda_with_an_embedded_body(tmp_path):
    text = f'<text mediaType="text/html" representation="B64">{encoded("A<br>B")}</text>'
    body = f"<nonXMLBody>{text}</nonXMLBody>"
    assert text_of(tmp_path, "a.xml", cda(body)) == "A\nB"


ENTITY = '<!DOCTYPE a [<!ENTITY e "Secret">]>'
SECOND_PATIENT = '<recordTarget><patientRole><id extension="p2"/></patientRole></recordTarget>'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", f"{ENTITY}<ClinicalDocument>&e;</ClinicalDocument>", "entities"),
        ("a.xhtml", f"{ENTITY}<html>&e;</html>", "entities"),
        ("a.docx", docx("<w:p><w:r><w:t>&e;</w:t></w:r></w:p>", ENTITY), "entities"),
        ("a.docx", zipped({"a.txt": "Secret"}), "not a Word document"),
        (
            "a.xml",
            cda('<nonXMLBody><text><reference value="a.pdf"/></text></nonXMLBody>'),
            "no link is fetched",
        ),
        ("a.xml", cda("<nonXMLBody><text>Secret</text></nonXMLBody>", SECOND_PATIENT), "several patients"),
        ("a.xml", cda("Secret")[:-9], "not valid XML"),
        ("a.xml", '<Bundle xmlns="http://hl7.org/fhir"/>', "FHIR as JSON"),
        ("a.html", "<div>" * 3_000 + "Secret", "nested too deeply"),
        ("a.md", "- " * 2_000 + "Secret", "nested too deeply"),
        ("a.html", "<p><img src='scan.png'></p>", "holds no text"),
        ("a.txt", b"%PDF-1.7 Secret", "a PDF"),
        ("a.txt", r"{\rtf1 Secret}", "RTF"),
        ("a.txt", "Secret µ".encode("cp1252"), "UTF-8"),
        ("a.txt", " \n", "holds no text"),
        ("a.xsl", "Secret", r"\.xsl, is not read"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\n00:00:03,000 -> 4\nSecret", "line 6"),
        ("a.json", {"segments": [{"text": "Secret"}, {"start": 1}]}, "segment 2"),
    ],
    ids=lambda value: value if len(value) < 25 and isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause_and_quotes_nothing(tmp_path, name, content, cause):
    with pytest.raises(BiomtdnnError, match=f"{name}.*{cause}") as refusal:
        read(tmp_path, name, content)
    assert "Secret" not in str(refusal.value)


def srt(*cues):
    return "".join(
        f"{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n{cue}\r\n\r\n" for n, cue in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    ("cues", "text"),
    [
        (
            ["Doctor: For three", "weeks?\nPatient: No,\n<i>two</i>."],
            "Doctor: For three weeks?\nPatient: No, two.",
        ),
        (
            ["The dose is", "20", "and the plan: rest\n\nand fluids"],
            "The dose is 20 and the plan: rest and fluids",
        ),
        (["- Any fever?\n- No.", "It was\n-5 outside."], "Any fever?\nNo. It was -5 outside."),
        (["[SPEAKER_00]: Any", "[SPEAKER_00]: rash?", "No."], "SPEAKER_00: Any rash?\nUnknown speaker: No."),
        (["<u>No</u> rash.", "No <u>rash.</u>"], "No rash."),
        (["Doctor: Rash?", "Patient:", "No."], "Doctor: Rash?\nPatient: No."),
    ],
)
def test_srt(tmp_path, cues, text):
    assert text_of(tmp_path, "a.srt", srt(*cues)) == text


def test_webvtt_joins_a_sentence_that_was_talked_over(tmp_path):
    captions = """WEBVTT\nKind: captions\n\nNOTE not\nspeech\n
first\n00:01.000 --> 00:04.000 align:start\n<v.loud Doctor>Do you have any chest</v>\n
second\n00:03.500 --> 00:04.500\n<v Patient>No.\n\nNOTE more\n
00:04.000 --> 00:06.000\n<v Doctor>pain? Any <00:05.000>cough &amp; cold? <v Patient>Yes."""
    text = text_of(tmp_path, "a.vtt", captions)
    assert (
        text == "Doctor: Do you have any chest pain?\nPatient: No.\nDoctor: Any cough & cold?\nPatient: Yes."
    )
    assert marks(text, "chest pain").negated and not marks(text, "cough").negated


def test_whisper_and_whisperx(tmp_path):
    segments = [{"start": 0, "end": 1.5, "text": " For three"}, {"start": 1.5, "end": 2, "text": " weeks."}]
    assert text_of(tmp_path, "a.json", {"text": "", "segments": segments}) == "For three weeks."
    assert text_of(tmp_path, "b.json", segments) == "For three weeks."
    spoken = [("Any", "A"), ("new", "B"), ("rash?", "A"), ("No.", "B")]
    words = [{"word": word, "speaker": speaker} for word, speaker in spoken]
    segments = [
        {"text": " Any new rash? No.", "speaker": "A", "words": words},
        {"text": "None.", "speaker": "B"},
    ]
    assert text_of(tmp_path, "c.json", {"segments": segments}) == "A: Any new rash?\nB: No. None."
