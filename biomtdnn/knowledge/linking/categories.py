"""Decides how readily a concept is linked, from the categories that its terminology gives it."""

from enum import IntEnum

from biomtdnn.knowledge.concepts import tree_numbers

# The kinds of concept in RxNorm.
SINGLE_SUBSTANCES = INGREDIENT, PRECISE_INGREDIENT = "ingredient", "precise ingredient"
COMBINATION, BRAND, DRUG_CLASS = "multiple ingredients", "brand name", "drug class"
DRUG_KINDS = frozenset({*SINGLE_SUBSTANCES, COMBINATION, BRAND})
# And in ICD-10-CM.
DIAGNOSIS, EXTERNAL_CAUSE = "diagnosis", "external cause"
CODE_RANGE, SEVENTH_CHARACTER = "code range", "seventh character"
# A concept may have one of these beside its kind.
BILLABLE, EVERYDAY_WORD = "Billable", "Everyday word"


class Relevance(IntEnum):
    """How near to clinical medicine a concept is, which decides how readily it is linked."""

    CLINICAL = 0  # a disease, finding or drug; of two rivals, the lower number wins
    OTHER = 1
    REMOTE = 2  # far from medicine: one word that names it probably means something else
    MODIFIER = 3  # qualifies other concepts, and is never linked


# Disciplines, society, industry, the humanities, information, administration, publication types and places.
_REMOTE_TREES = ("H", "I", "J01", "K", "L", "N01", "N03", "N04", "N05", "V", "Z")
_CATEGORY_NAMES = {
    Relevance.MODIFIER: "qualifier value, attribute, linkage concept, link assertion, namespace concept, "
    "core metadata concept, foundation metadata concept, owl metadata concept, special concept, "
    "navigational concept, qualitative concept, t080, quantitative concept, t081, temporal concept, t079, "
    "functional concept, t169, "
    # How a drug is made up and given. A route itself is a qualifier value.
    "dose form, basic dose form, unit of presentation, administration method, intended site, "
    "release characteristic, transformation, state of matter, supplier, product name, "
    # ATC has several classes called "Antibiotics", each of which holds only a few of them.
    f"{DRUG_CLASS}, {CODE_RANGE}, {SEVENTH_CHARACTER}",
    Relevance.REMOTE: "record artifact, geographic location, environment, occupation, religion/philosophy, "
    "social concept, physical force, idea or concept, t078, intellectual product, t170, spatial concept, "
    "t082, geographic area, t083, conceptual entity, t077, activity, t052, language, t171, "
    f"gene or genome, t028, {EXTERNAL_CAUSE}",
    Relevance.OTHER: "morphologic abnormality, observable entity, product, medicinal product, specimen, "
    "situation, organism, person, physical object, cell, laboratory procedure, t059",
}
_SUBSTANCES = {"substance", "product", "medicinal product", "pharmacologic substance", "t121", *DRUG_KINDS}
_RELEVANCE_BY_NAME = {
    name: relevance for relevance, names in _CATEGORY_NAMES.items() for name in names.split(", ")
}


def _category_relevance(category: str) -> Relevance:
    if not tree_numbers([category]):
        return _RELEVANCE_BY_NAME.get(category.lower(), Relevance.CLINICAL)
    if category.startswith(("C", "D", "F03")):
        return Relevance.CLINICAL
    return Relevance.REMOTE if category.startswith(_REMOTE_TREES) else Relevance.OTHER


def is_substance(categories: tuple[str, ...]) -> bool:
    return any(
        category.startswith("D") if tree_numbers([category]) else category.lower() in _SUBSTANCES
        for category in categories
    )


def relevance_of(categories: tuple[str, ...]) -> Relevance:
    if EVERYDAY_WORD in categories:
        return Relevance.MODIFIER
    # A SNOMED CT tag outranks semantic types, so that RF2 and the UMLS give the same links.
    tags = [category for category in categories if category.islower()]
    return min(map(_category_relevance, tags or categories), default=Relevance.CLINICAL)
