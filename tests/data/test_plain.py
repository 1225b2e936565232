"""A labelled file or folder as a task, with no YAML file."""

import pytest

from biomtdnn.data.loading import load_split
from biomtdnn.data.tables import rows as limits
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.specs import HeadSpec

THREE_WAY = ("entailment", "neutral", "contradiction")


def pairs(*labels, column="label"):
    return f"premise,hypothesis,{column}\n" + "".join(f"a,b,{label}\n" for label in labels)


@pytest.fixture
def task(tmp_path):
    def task(table, *heads):
        (tmp_path / "ward.csv").write_text(table)
        specs = [HeadSpec(name=str(n), type=type, labels=labels) for n, (type, labels) in enumerate(heads)]
        return load_task(tmp_path / "ward.csv", heads=specs)

    return task


@pytest.mark.parametrize(
    ("table", "type", "labels"),
    [
        (pairs("Neutral", "ENTAILMENT"), "pair", THREE_WAY),
        (pairs("entailment", "Not entailment"), "pair", ("not_entailment", "entailment")),
        (pairs(*["good", "neutral", "neutral", "bad"] * 2), "pair", ("bad", "good", "neutral")),
        (pairs("1", "0", "1.0", "0"), "pair", ("0", "1")),
        (pairs("+", "-", "+", "-"), "pair", ("+", "-")),
        (pairs("1", "2.5"), "similarity", ()),
        (pairs("1", "2", column="Score"), "similarity", ()),
        ("text,label\na,Yes\nb,yes\nc,No\nd,no\n", "single", ("no", "yes")),
    ],
)
def test_the_file_settles_the_type_and_labels(task, table, type, labels):
    spec = task(table)
    assert (spec.name, spec.type, spec.labels) == ("ward", type, labels)
    split = load_split(spec, "train")
    assert (split.source, len(split.examples)) == ("ward.csv", table.count("\n") - 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pairs("yes", "yes", "no", "no", "SECRET"), "line 6: the label is on no other row"),
        (pairs("no", "no", *["SECRET " * 9] * 2), "line 4: the label is too long"),
        (pairs(*[f"SECRET{n}" for n in range(51)] * 2), "2 to 50 different labels, and has 51"),
        (pairs("yes", "yes"), "and has 1"),
        ("premise,hypotesis,label\nSECRET,b,yes\n", "no column called 'hypothesis'"),
        ("text,hypothesis,label\nSECRET,b,yes\n", "no column called 'premise'"),
        (pairs(), "has no rows"),
        (pairs(*["entailment"] * 201), "line 202: a split is limited to 200 rows"),
    ],
)
def test_what_is_ambiguous_is_refused(task, monkeypatch, table, message):
    monkeypatch.setattr(limits, "MAX_SPLIT_ROWS", 200)
    with pytest.raises(BiomtdnnError, match=f"ward.csv.*{message}") as caught:
        task(table)
    assert "secret" not in str(caught.value).lower()


def test_a_models_heads_settle_the_labels_and_numbers_are_never_matched_to_them(task):
    heads = [("pair", THREE_WAY), ("pair", ("No", "Yes")), ("pair", ("not_entailment", "entailment"))]
    assert task(pairs("yes"), *heads).labels == ("No", "Yes")
    assert task(pairs("on"), ("ranking", ("off", "on"))).type == "ranking"
    with pytest.raises(BiomtdnnError, match="Choose one with --head"):
        task(pairs("entailment"), *heads)
    with pytest.raises(BiomtdnnError, match=r"line 2: unknown label '0'.*aliases"):
        load_split(task(pairs("0", "1", "2"), heads[0]), "train")


def test_rows_without_a_majority_label_are_counted_and_repeated_ids_give_way_to_numbers(task):
    split = load_split(task("id,premise,hypothesis,label\n9,a,b,-\n9,a,c,entailment\n"), "train")
    assert (split.skipped, [example.id for example in split.examples]) == (1, ["2"])


def test_a_folder_gives_its_splits(tmp_path):
    with pytest.raises(BiomtdnnError, match="no file called train, dev or test"):
        load_task(tmp_path)
    (tmp_path / "Train.csv").write_text(pairs("yes", "no"))
    (tmp_path / "validation.csv").write_text(pairs("yes", "no", "no"))
    (tmp_path / "test.tsv").write_text("premise\thypothesis\na\tb\n")
    spec = load_task(tmp_path)
    found = {name: (len(load_split(spec, name).examples), spec.labelled(name)) for name in spec.splits}
    assert (spec.name, found) == (tmp_path.name, {"train": (2, True), "dev": (3, True), "test": (1, False)})
    (tmp_path / "dev.csv").write_text(pairs("yes"))
    with pytest.raises(BiomtdnnError, match="could be the dev split"):
        load_task(tmp_path)


def test_a_missing_file_is_not_taken_for_a_misspelt_task(tmp_path):
    with pytest.raises(BiomtdnnError, match=r"There is no file .*ward\.csv"):
        load_task(tmp_path / "ward.csv")


def test_inference_is_not_learnt_from_one_side_of_pairs_with_other_column_names(task):
    table = pairs(*THREE_WAY).replace("premise,hypothesis", "text,claim")
    with pytest.raises(BiomtdnnError, match="no columns called 'premise' and 'hypothesis'"):
        task(table)
    assert task(table, ("single", THREE_WAY)).type == "single"
