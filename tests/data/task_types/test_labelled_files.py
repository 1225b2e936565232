"""The files of the tagging, span, multilabel and regression types, in each form that people keep them."""

import csv
import io
import json

import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task

TEXT = "Aspirin eased chest pain"
SPANS = [{"start": 0, "end": 7, "label": "Drug"}, {"start": 14, "end": 24, "label": "Disease"}]
ANSWER = {"text": "chest pain", "answer_start": 14}
SQUAD = {
    "data": [
        {"paragraphs": [{"context": TEXT, "qas": [{"id": "q", "question": "What?", "answers": [ANSWER]}]}]}
    ]
}


@pytest.fixture
def read(tmp_path):
    def examples(name, content, **task):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        (tmp_path / "task.yaml").write_text(json.dumps(task | {"splits": {"train": name}}))
        return load_split(load_task(tmp_path / ("task.yaml" if task else name)), "train").examples

    return examples


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", {"text": TEXT, "spans": SPANS}),
        ("a.jsonl", {"Text": TEXT, "entities": [[13, 24, "disease"], [0, 7, "DRUG"]]}),
        ("a.csv", f'text,spans\n{TEXT},"{SPANS}"\n'),
        (
            "a.txt",
            "-DOCSTART- -X- O\n\nAspirin NN B-Drug\neased VB O\nchest NN B-Disease\npain NN I-Disease\n\n",
        ),
        ("a.tsv", "Aspirin\tS-Drug\r\neased\tO\r\nchest\tB-Disease\r\npain\tE-Disease"),
        ("a.txt", "# sent_id = 1\n1\tAspirin\tB-Drug\n2\teased\tO\n3\tchest pain\tB-Disease\n"),
        ("a.tsv", "Token\tTag\nAspirin\tB-Drug\neased\tO\nchest\tB-Disease\npain\tI-Disease\n"),
        ("a.csv", f'text,spans\n{TEXT},"[{SPANS[0]}\n {SPANS[1]}]"\n'),
        ("a.csv", f'id, text, spans\n1, "{TEXT}", "{SPANS}"\n'),
        ("a.conll", "Aspirin I-Drug\neased O\nchest I-Disease\npain I-Disease\n"),
        (
            "a.txt",
            "7|t|Aspirin eased\n7|a|chest pain\n7\t0\t7\tAspirin\tDrug\tD1\n"
            "7\t14\t24\tchest pain\tDisease\n7\tCID\tD1\tD2\n",
        ),
    ],
)
def test_every_form_of_entities_reads_alike(read, name, content):
    [example] = read(name, content, type="tagging", labels=["Drug", "Disease"])
    assert (example.first, example.label) == (TEXT, ((0, 7, "Drug"), (14, 24, "Disease")))


@pytest.mark.parametrize("task", [{"type": "span"}, {}])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", SQUAD),
        ("a.json", json.dumps(SQUAD, indent=1)),
        (
            "a.jsonl",
            {"context": TEXT, "question": "What?", "answers": {key: [v] for key, v in ANSWER.items()}},
        ),
        ("a.csv", f"Context;Question;Answer\n{TEXT};What?;chest pain\n"),
        *(
            ("a.tsv", f"context\tquestion\tanswers\n{TEXT}\tWhat?\t{cell}\n")
            for cell in (
                '{"text": ["chest pain"], "answer_start": [14]}',
                "{'text': ['chest pain'], 'answer_start': [14]}",
                "{'text': array(['chest pain'], dtype=object), 'answer_start': array([14], dtype=int32)}",
            )
        ),
    ],
)
def test_every_form_of_answers_reads_alike(read, name, content, task):
    [example] = read(name, content, **task)
    assert (example.first, example.second, example.label) == (TEXT, "What?", ((14, 24),))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,label\nx,cardiac|renal\ny,Renal | cardiac\nz,\n"),
        ("a.csv", 'text,labels\nx,"[\'cardiac\', \'renal\']"\ny,"[""renal"", ""cardiac""]"\nz,[]\n'),
        ("a.csv", "text,labels\nx,['cardiac' 'renal']\ny,['renal' 'cardiac']\nz,[]\n"),
        ("a.csv", 'text,labels\nx,"cardiac,renal"\ny,renal; cardiac\nz,\n'),
        ("a.csv", "text,Renal,cardiac,label\nx,1,1,\ny,1,1,\nz,0,0,\n"),
        ("a.csv", "text,Renal,cardiac\nx,1,1.0\ny,yes,X\nz,0,\n"),
        ("a.json", [{"text": t, "labels": ["renal", "cardiac"][: 2 * (t != "z")]} for t in "xyz"]),
    ],
)
def test_every_form_of_several_labels_reads_alike(read, name, content):
    expected = [("cardiac", "renal"), ("cardiac", "renal"), ()]
    assert [
        one.label for one in read(name, content, type="multilabel", labels=["cardiac", "renal"])
    ] == expected
    if "Renal,cardiac" not in content:  # only a YAML file can say which columns are labels
        assert [one.label for one in read(name, content)] == expected


@pytest.mark.parametrize(
    ("table", "kind", "pairs"),
    [
        ("text,label\na,1e-05\nb,2.5\n", "regression", False),
        ("text,labels\na,x\nb,y\nc,\nd,x\ne,y\n", "multilabel", False),
        ("text,label\na,0.3\nb,36\n", "regression", False),
        ("premise,hypothesis,label\na,b,0.3\nc,d,36\n", "regression", True),
        ("premise,hypothesis,label\na,b,0.3\nc,d,5\n", "similarity", True),
        ("text,label\na,401.9\nb,401.9\nc,250.1\nd,250.1\n", "single", False),
        ("text,label\na,ENT|Ear\nb,ENT|Ear\nc,[1]\nd,[1]\n", "single", False),
        ("premise,hypothesis,score\na,b,0\nc,d,10\n", "similarity", True),
        ("premise,hypothesis,labels\na,b,0\na,c,0\nc,d,2\nc,e,2\n", "pair", True),
        ("context,question,answer,score\na b,q,b,0.5\n", "span", True),
        ("text,label\na,1\nb,1\nc,7\nd,7\n", "single", False),
        ("text,answer,answer,spans,spans,label\n" + "a,,,,,x\nb,,,,,y\n" * 2, "single", False),
        ("premise,hypothesis,question,question,score\na,b,q,q,1\n", "similarity", True),
        ("text,question,answer,label\na,q,a,1\nb,q,b,1\nc,q,c,7\nd,q,d,7\n", "single", False),
    ],
)
def test_a_plain_files_numbers_choose_its_type(tmp_path, table, kind, pairs):
    (tmp_path / "a.csv").write_text(table)
    spec = load_task(tmp_path / "a.csv")
    assert (spec.type, spec.task_type.reads_pairs) == (kind, pairs)


SINGLE, TAGGING = (
    {"type": "single", "labels": ["cardiac", "renal"]},
    {"type": "tagging", "labels": ["Drug", "Disease"]},
)


@pytest.mark.parametrize(
    ("name", "content", "task", "message"),
    [
        ("a.csv", "text,label\nx,cardiac|renal\n", SINGLE, "line 2.*type: multilabel"),
        ("a.jsonl", {"text": "x", "label": ["renal"]}, SINGLE, "type: multilabel"),
        ("a.jsonl", {"text": "x", "labels": ["renal"]}, SINGLE, "type: multilabel"),
        ("a.csv", "text,label\nx,3.5\n", SINGLE, "type: regression"),
        ("a.conll", "Aspirin B-Drug\n", SINGLE, "type: tagging"),
        ("a.csv", "context,question,label\nx,q,yes\ny,q,yes\n", {}, "type: span"),
        ("a.csv", "text,answer\nx,a name\ny,a name\n", {}, "no column called 'label'"),
        ("a.jsonl", {"tokens": ["Aspirin"], "ner_tags": [1]}, {}, "type: tagging.*CoNLL"),
        ("a.csv", "id,tokens,ner_tags\n1,['Aspirin'],[1]\n", TAGGING, "type: tagging.*CoNLL"),
        ("a.csv", "context,question,answers\nx,q,{'answer_start': f(}\n", {}, "must be a list like"),
        ("a.json", [{"text": "x", "labels": [0, 1, 0]}] * 2, {}, "0s and 1s"),
        ("a.json", [{"text": "x", "labels": marks} for marks in ([0, 1], [1, 0])], {}, "0s and 1s"),
        ("a.csv", "text,label\n" + "x,cardiac;renal\ny,Renal; cardiac\n" * 2, {}, "line 3.*type: multilabel"),
        ("a.csv", "text,cardiac,renal\nx,1,0\n", {}, "type: multilabel"),
        ("a.csv", "text,cardiac,renall,score\nx,1,1,\n", SINGLE | {"type": "multilabel"}, "label 'renal'"),
        ("a.csv", "text,label\nx,3\ny,12\n", {}, "type: regression"),
        (
            "a.csv",
            "text,label\n" + "x,428.0\ny,401.9\n" * 2 + "z,250.1\n",
            {},
            "line 6: the label is on no other",
        ),
        ("a.csv", "text,label\n" + "".join(f"x,{n}.5\n" for n in range(20)) + "y,NA\n", {}, "line 22"),
        ("a.json", SQUAD, SINGLE, "type: span"),
        ("a.jsonl", {"text": TEXT, "spans": [[20, 30, "Drug"]]}, TAGGING, "outside the text"),
        (
            "a.jsonl",
            {"text": TEXT, "spans": [SPANS[0] | {"text": "spirin"}]},
            TAGGING,
            "count characters from 0",
        ),
        ("a.jsonl", {"text": TEXT, "spans": "Drug"}, TAGGING, "must be a list like"),
        ("a.conll", "Aspirin B-Drug\neased\n", TAGGING, "line 2: give a word and then its tag"),
        ("a.txt", "7|t|Aspirin\n8\t0\t7\tAspirin\tDrug\n", TAGGING, "line 2: not a text, mention"),
        ("a.csv", "context,question,answer\nx,What?,y\n", {"type": "span"}, "not a part of the context"),
        ("a.csv", "text,renal\nx,1\n", SINGLE | {"type": "multilabel"}, "nor one for the label 'cardiac'"),
        (
            "a.csv",
            "text,renal,cardiac\nx,1,maybe\n",
            SINGLE | {"type": "multilabel"},
            "'cardiac' must hold 1 or 0",
        ),
    ],
)
def test_a_file_of_another_shape_is_refused_with_its_cause(read, name, content, task, message):
    with pytest.raises(BiomtdnnError, match=message):
        read(name, content, **task)


@pytest.mark.parametrize("task", [TAGGING, {}])
@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("text", ["a\r\nb\r\nAspirin x", "      Aspirin x"])
def test_offsets_count_a_cells_own_line_ends_and_spaces(read, text, separator, task):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([["text", "spans"], *[[text, '[[6, 13, "drug"]]']] * 2])
    assert [(one.first, one.label[0][:2]) for one in read("a.csv", table.getvalue(), **task)] == [
        (text, (6, 13))
    ] * 2


def test_piped_offsets_count_them_too(monkeypatch):
    rows = b'"  a\r\nb Aspirin","[[7, 14, ""drug""]]"\r\n' * 9000  # more than one chunk of the pipe
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"text,spans\r\n" + rows)))
    examples = load_split(load_task("-", "test"), "test").examples
    assert [one.first[slice(*one.label[0][:2])] for one in examples] == ["Aspirin"] * 9000


def test_bare_tags_take_the_tasks_only_label(read):
    [example] = read("a.tsv", "gout\tB\nor\tO\nchest\tB\npain\tI\n", type="tagging", labels=["Disease"])
    assert example.label == ((0, 4, "Disease"), (8, 18, "Disease"))


def test_an_answer_is_placed_at_its_given_start_or_else_on_whole_words(read):
    rows = "context,question,answer,answer_start\nAged 45: 5 or 5,q,5,\nAged 45: 5 or 5,q,5,14.0\n5mg,q,mg,\n"
    for task in ({}, {"type": "span"}):
        assert [one.label for one in read("a.csv", rows, **task)] == [((9, 10),), ((14, 15),), ((1, 3),)]


@pytest.mark.parametrize(
    ("train", "test", "kind"),
    [
        ("text,label\n" + "a,x\nb,y\n" * 2, "text,entities,labels\nc,d,e\n", "single"),
        ("text,label\n" + "a,x\nb,y\n" * 2, "text,question,answer\nc,d,e\n", "single"),
        ("text,question,answer\na b,q,b\n", "text,question\nc,q\n", "span"),
    ],
)
def test_a_test_file_is_read_by_its_training_files_layout(tmp_path, train, test, kind):
    (tmp_path / "train.csv").write_text(train)
    (tmp_path / "test.csv").write_text(test)
    spec = load_task(tmp_path)
    assert (spec.type, [one.label for one in load_split(spec, "test").examples]) == (kind, [None])


def test_a_list_of_marks_follows_the_tasks_labels(read):
    [example] = read("a.jsonl", {"text": "x", "labels": [0, 1]}, **SINGLE | {"type": "multilabel"})
    assert example.label == ("renal",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Blood group O\ntext\tlabel\nx\trenal\n"),
        ("a.tsv", "label\ttext\tL-dopa\nrenal\tx\t1\n"),
        ("a.jsonl", {"text": "x", "label": "renal", "data": []}),
    ],
)
def test_an_ordinary_file_is_not_taken_for_a_corpus(read, name, content):
    assert [(one.first, one.label) for one in read(name, content, **SINGLE)] == [("x", "renal")]


@pytest.mark.real_data
def test_bc5cdr_has_its_published_mentions(real_data):
    splits = [load_split(load_task("bc5cdr"), name, real_data).examples for name in ("train", "dev", "test")]
    assert [(len(s), sum(len(one.label) for one in s)) for s in splits] == [
        (500, 9385),
        (500, 9591),
        (500, 9809),
    ]
