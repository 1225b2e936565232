"""The ways in which a terminology can reach a model. `models.specs.METHOD_SPECS` has a row for each."""

import logging
from pathlib import Path

from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods.base import KnowledgeMethod, NoKnowledge
from biomtdnn.models.methods.branch import Branch
from biomtdnn.models.methods.definitions import Definitions
from biomtdnn.models.methods.facts import Facts
from biomtdnn.models.methods.relations import RelationFlags
from biomtdnn.models.methods.word_paths import WordPaths
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.settings.entry_points import KNOWLEDGE_METHOD, PartTable
from biomtdnn.text.rules.rule_set import RULES_VERSION

log = logging.getLogger(__name__)

_BUILT_IN: dict[str, type[KnowledgeMethod]] = {
    "none": NoKnowledge,
    "branch": Branch,
    "facts": Facts,
    "relations": RelationFlags,
    "word-paths": WordPaths,
    "definitions": Definitions,
}
METHODS = PartTable(KNOWLEDGE_METHOD, lambda name, code: code, _BUILT_IN)


def load_method(manifest: Manifest, folder: Path) -> KnowledgeMethod:
    """Open a saved model's knowledge method, with the model's own copies of its lists and vectors."""
    if (record := manifest.knowledge) is None:
        return NoKnowledge(KnowledgeSettings(), folder)
    if record.rules_version != RULES_VERSION:
        message = "%s was trained under version %d of the rules for reading text, and now gets version %d."
        log.warning(message, folder, record.rules_version, RULES_VERSION)
    shorthand = record.shorthand and str(folder / record.shorthand)
    settings = KnowledgeSettings.parse(record.settings | {"shorthand": shorthand}, f"{folder}: knowledge")
    return METHODS[manifest.method_name](settings, folder)
