"""Lists the ways in which a terminology's term may be written in running text."""

import re
from collections.abc import Iterator

# SNOMED CT's tags, and marks that classifications add to a name.
_DECORATION = re.compile(
    r"^\[[A-Z]\] ?|,? NOS$|, unspecified$| \((?:disorder|finding|procedure|substance|product|disease|organism"
    r"|body structure|morphologic abnormality|observable entity|event|physical object|regime/therapy)\)$"
)
_SPELT_OUT = re.compile(r"([A-Z][A-Za-z0-9]{0,5}[A-Z0-9]) - (.+)")  # "COPD - Chronic obstructive ..."
_OF = re.compile(r"(\w+(?: \w+)?) of (?:the )?(\w+(?: \w+)?)")
# Words that writers leave out: "(drug) overdose", "neurotoxicity (syndrome)".
_IMPLIED = re.compile(
    r"drug (\w*(?:icity|ivity|dose))|(\w{4,}(?:icity|osis|itis|ia)) (?:syndrome|disorder)s?", re.I
)
_TOXIC = re.compile(r"(?:toxic|drug.induced) (\w+) (?:disease|injury)", re.I)
_DISEASE = re.compile(r"(\w+|nervous system) (?:disease|disorder)s?", re.I)
_ROOTS = {
    "kidney": "nephro",
    "liver": "hepato",
    "heart": "cardio",
    "lung": "pneumo",
    "brain": "encephalo",
    "stomach": "gastro",
    "intestinal": "entero",
    "muscle": "myo",
    "nervous system": "neuro",
    "myocardial": "cardiomyo",
    "joint": "arthro",
    "bone": "osteo",
    "skin": "dermato",
    "ear": "oto",
    "eye": "oculo",
    "retinal": "retino",
    "vascular": "vasculo",
    "coagulation": "coagulo",
}
_ADJECTIVES = [
    ("tension", "tensive"),
    ("itis", "itic"),
    ("pnea", "pneic"),
    ("lepsy", "leptic"),
    ("plasia", "plastic"),
    ("toxicity", "toxic"),
    ("thyroidism", "thyroid"),
    ("thma", "thmatic"),
    ("ulsion", "ulsive"),
    ("embolism", "embolic"),
    ("kinesia", "kinetic"),
    ("sonism", "sonian"),
    ("rrhage", "rrhagic"),
    ("edema", "edematous"),
    *((stem + "sis", stem + "tic") for stem in ("o", "e", "ly", "sta")),
    *((stem + "y", stem + "ic") for stem in ("path", "troph", "megal")),
    *((stem + "ia", stem + "ic") for stem in ("em", "ur", "ox", "rd", "pen", "rm", "ton", "leg", "has")),
    *((stem + "ia", stem + "ic") for stem in ("ren", "rex", "tax", "cap", "hm")),
]


def spellings(term: str) -> Iterator[str]:
    """Yield the term itself, without decoration and in natural word order."""
    term = _DECORATION.sub("", term.strip())
    if " - " in term and (spelt_out := _SPELT_OUT.fullmatch(term)):
        yield from spelt_out.groups()
        return
    yield term
    if 0 < term.count(", ") < 4 and " and " not in term.partition(", ")[2]:
        head, *modifiers = term.split(", ")
        yield " ".join([*reversed(modifiers), head])
        if modifiers[-1].lower().startswith("type "):
            yield " ".join([*reversed(modifiers[:-1]), head, modifiers[-1]])


def rewordings(term: str) -> Iterator[str]:
    """Yield forms that are seldom listed: "hip fracture" for "fracture of hip", or "hypotensive"."""
    if " " not in term:
        for noun, adjective in _ADJECTIVES:
            if term.endswith(noun) and len(term) > 4:
                yield term.removesuffix(noun) + adjective
                return
    elif parts := _OF.fullmatch(term):
        yield f"{parts[2]} {parts[1]}"
        yield term.replace(" of the ", " of ") if " of the " in term else term.replace(" of ", " of the ")
    elif parts := _IMPLIED.fullmatch(term):
        yield parts[1] or parts[2]
        yield from rewordings(parts[2] or "")
    elif (parts := _TOXIC.fullmatch(term)) and (root := _ROOTS.get(parts[1].lower())):
        yield from (root + "toxicity", root + "toxic", f"{parts[1]} toxicity")


def narrowings(term: str) -> Iterator[str]:
    """Yield kinds of an organ's disease, such as "nephropathy", to link for want of a closer concept."""
    if parts := _DISEASE.fullmatch(term):
        organ = parts[1].lower()
        if root := _ROOTS.get(organ):
            yield from (root + ending for ending in ("pathy", "toxicity", "toxic"))
            yield from (f"{organ} {harm}" for harm in ("injury", "toxicity"))
        yield from (f"{organ} {harm}" for harm in ("dysfunction", "impairment", "deficit", "disturbance"))


def is_acronym(term: str) -> bool:
    """Say whether a term is short, with capitals that no word has: "AIDS" or "CoA", but not "COVID-19"."""
    if len(term) > 8:
        return False
    characters = [character for character in term if character.isalnum()]
    if len(characters) <= 2 or (term.isalpha() and term.isupper()):
        return True
    return len(characters) <= 5 and " " not in term and any(map(str.isupper, characters[1:]))
