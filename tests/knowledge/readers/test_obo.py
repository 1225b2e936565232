import gzip

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Concept
from biomtdnn.knowledge.terminology.sources import open_terminology

AWKWARD = r"""format-version: 1.4
! a comment

[Term]
id: X:1 ! the root
name: 5" wound\W\! {source="a ! b"} ! comment
alt_id: X:10
def: "Said \"ouch\" ! {twice} \
and left." [url:http\://example.org {a="b"}] {comment="c"}
synonym: "cut" EXACT layperson []
synonym: "injury" BROAD []
synonym: "graze" []
xref: MESH:D1 "Wounds" {source="x"}
unknown_tag: ignored

[Term]
id: X:2
name: 2-{3-amino}propanol {x}
is_a: X:3 {inferred="true"} ! retired
relationship: part_of X:10

[Term]
id: X:3
is_obsolete: true
replaced_by: X:1

[Term]
id: X:4
is_obsolete: true
consider: X:1

[Typedef]
id: part_of
is_a: overlaps
"""


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_escapes_comments_and_retired_ids(save, tmp_path):
    (tmp_path / "download").write_bytes(save(AWKWARD))
    terminology = open_terminology(tmp_path / "download")
    assert list(terminology.concepts()) == [
        Concept(
            "X:1",
            '5" wound !',
            ("cut",),
            ("graze", "injury"),
            ('Said "ouch" ! {twice} and left.',),
            (),
            ("MESH:D1",),
        ),
        Concept("X:2", "2-{3-amino}propanol {x}"),
    ]
    assert set(terminology.graph.edges(data="type")) == {("X:2", "X:1", "is_a"), ("X:2", "X:1", "part_of")}
    assert [id in terminology for id in ("X:3", "X:10", "X:4", "part_of")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("is_a: X:404", "line 4: .*unknown concept X:404"),
        ('def: "Cut o', "line 4: .*double quotes"),
        ("synon", "line 4: expected 'tag: value'"),
        ("[Ter", "line 4: expected 'tag: value'"),
        ("is_a:", "line 4: 'is_a' names no concept"),
        ("[Term]", "line 4: this term has no id"),
        ("[Term]\nid: X:1", "line 4: X:1 is defined twice"),
    ],
)
def test_a_broken_line_is_named(end, message, tmp_path):
    (tmp_path / "x.obo").write_text(f"[Term]\nid: X:1\nname: one\n{end}")
    with pytest.raises(BiomtdnnError, match=rf"x\.obo, {message}"):
        open_terminology(tmp_path / "x.obo")


@pytest.mark.real_data
@pytest.mark.parametrize(("name", "counts"), [("doid", (11_501, 15_995, 9_146)), ("symp", (895, 898, 424))])
def test_real_ontologies_have_their_known_counts(name, counts, real_data):
    ontology = open_terminology(real_data / "terminology" / name)
    defined = sum(bool(concept.definitions) for concept in ontology.concepts())
    assert (len(ontology), ontology.graph.number_of_edges(), defined) == counts
