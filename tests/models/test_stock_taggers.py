"""Stock taggers whose tags are not plain BIO, against seqeval's reading of the stock model's own tags."""

import pytest
import torch
import transformers
from seqeval.metrics.sequence_labeling import get_entities

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main

WORDS = ["the", "lung", "disease", "is", "pneumonia", "fever", "pain"]
FULL = [f"{place}-{kind}" for place in "BIES" for kind in ("Disease", "Finding")]
# Each scheme's tags, and what the model says of each of WORDS.
SCHEMES = {
    "BIOES": ([*FULL, "O"], "O B-Disease E-Disease O S-Disease S-Finding S-Finding"),
    "BILOU": (
        ["O", *(tag.replace("E-", "L-").replace("S-", "U-") for tag in FULL)],
        "B-Disease I-Disease L-Disease O U-Disease B-Finding L-Finding",
    ),
    "no I": (["O", "B-Disease", "I-Disease", "B-Finding"], "O B-Disease I-Disease O O B-Finding B-Finding"),
    "no B": (["I-Disease", "O", "I-Finding"], "O I-Disease I-Disease O I-Disease I-Finding I-Finding"),
}


@pytest.fixture
def tagger(encoder, tmp_path):
    @torch.no_grad()
    def folder(tags, said, family="bert"):
        """Fit the last layer by least squares, so that the model gives WORDS these tags."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder(family))
        model = transformers.AutoModelForTokenClassification.from_pretrained(
            encoder(family), id2label=dict(enumerate(tags))
        )
        if said:
            hidden = model.base_model(**tokenizer(" ".join(WORDS), return_tensors="pt"))[0][0, 1:-1]
            wanted = 9.0 * torch.eye(len(tags))[[tags.index(tag) for tag in said.split()]]
            model.classifier.weight.copy_((hidden.pinverse() @ wanted).T)
            model.classifier.bias.zero_()
        for part in (model, tokenizer):
            part.save_pretrained(tmp_path / "tagger")
        return str(tmp_path / "tagger")

    return folder


def found(model):
    return [(span.label, span.text) for span in biomtdnn.load(model).predict([" ".join(WORDS)])[0].spans]


def expected(said):
    tags = said.replace("L-", "E-").replace("U-", "S-").split()
    return [(kind, " ".join(WORDS[first : last + 1])) for kind, first, last in get_entities(tags)]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_scheme_gives_the_entities_of_its_tags(tagger, scheme):
    assert found(tagger(*SCHEMES[scheme])) == expected(SCHEMES[scheme][1])


def test_the_tags_survive_exports_and_start_a_run(tagger, run, more_tasks, tmp_path):
    folder = tagger(*SCHEMES["BIOES"])
    for form in ("hf", "onnx"):
        assert main(["export", folder, str(tmp_path / form), f"--format={form}"]) == 0
    trained = run(encoder=folder, tasks=[more_tasks["terms"]], epochs=1, learning_rate=1e-7) / "model"
    for model in (tmp_path / "hf", tmp_path / "onnx", trained):
        assert found(model) == expected(SCHEMES["BIOES"][1])


def test_a_head_that_lacks_a_tag_does_not_keep_a_run_from_learning_it(tagger, run, more_tasks, caplog):
    caplog.set_level("INFO")
    run(encoder=tagger(*SCHEMES["no I"]), tasks=[more_tasks["terms"]], epochs=0)
    assert "The terms head is new." in caplog.text


@pytest.mark.parametrize(
    ("tags", "family", "message"),
    [(["NOUN", "VERB"], "bert", "tags .* NOUN, VERB"), (["O", "B-X", "I-X"], "gpt2", "gpt2 family")],
)
def test_a_tagger_that_cannot_be_read_is_told_why(tagger, tags, family, message):
    with pytest.raises(BiomtdnnError, match=message):
        biomtdnn.load(tagger(tags, None, family))
