"""The base class of knowledge methods, and the method that adds nothing."""

import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.knowledge.interaction import LinkedWords, interaction_matrix
from biomtdnn.features.protocols import Features, Featurizer
from biomtdnn.knowledge.facts.sources import IN_A_MODEL, FactLists
from biomtdnn.knowledge.facts.writer import Fact
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.shuffling import ShuffledLinker
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.settings import KnowledgeSettings, ModelSettings
from biomtdnn.settings.entry_points import KNOWLEDGE_METHOD, Part
from biomtdnn.text.rules.rule_set import RULES_VERSION, TextRules

_RULES = "rules"


class KnowledgeMethod(Part):
    """One way to give a model knowledge, with the lists and vectors that it saves beside the model.

    A subclass gives `featurizer`, and overrides the rest where it has weights, files or more to show.
    `plain` is always the featurizer that the kind of model uses without knowledge.
    """

    part_kind = KNOWLEDGE_METHOD
    models: tuple[str, ...] = ("mtdnn",)  # that a researcher's own method fits; `METHOD_SPECS` has the rest
    description = ""  # of what another runtime would have to do, for an export's messages and its card
    # Weights that turn each example's knowledge input into a vector of `module.width` for the heads.
    module: Any = None
    adds_path_attention = False  # to a word model

    def __init__(self, settings: KnowledgeSettings, saved: Path | None = None) -> None:
        """Read the method's files from the `saved` model's folder or, for a new run, from the package."""
        self.settings, self._saved = settings, saved
        self.options: Any = self.Options(**settings.options)
        self.rules = TextRules.read(saved / _RULES) if saved else TextRules.built_in()
        if settings.rules:
            self.rules = self.rules.extended(settings.rules)
        self.shorthand = Path(settings.shorthand).expanduser() if settings.shorthand else None

    @cached_property
    def lists(self) -> FactLists:
        """The glossary and the ranges. Every model saves them, since the checker reads a note by them."""
        own = self._saved and self._saved / IN_A_MODEL
        return FactLists.read(own, self.rules) if own and own.exists() else FactLists.read()

    @property
    def saved_shorthand(self) -> str | None:
        return "shorthand" + self.shorthand.suffix if self.shorthand else None

    def save(self, folder: Path) -> None:
        self.rules.write(folder / _RULES)
        self.lists.write(folder / IN_A_MODEL)
        if self.shorthand and self.saved_shorthand:
            shutil.copyfile(self.shorthand, folder / self.saved_shorthand)

    def identity(self) -> dict[str, Any]:
        """Name what shapes a run's result, beyond its config."""
        return {"rules version": RULES_VERSION, "text rules": self.rules.fingerprint}

    def build_module(self, settings: ModelSettings, embeddings: np.ndarray, parent: Any) -> None:
        """Set `module` for a new run of a transformer. `parent` is the method of init_from, or None."""

    def trial_inputs(self, count: int) -> np.ndarray | None:
        """Invent inputs for `module`, so that an export can be traced and checked without a terminology."""
        return None

    def before_training(self, model: Any, train: Sequence[Features]) -> None:
        """Set whatever in the model is measured on the training data, and not learnt."""

    def open_linking(self, terminology: Terminology, linker: Any = None) -> Linking:
        """Pair the terminology with `linker`, or with the dictionary linker under this method's rules."""
        chosen = open_linker(terminology, linker, self.shorthand if linker is None else None, self.rules)
        shuffled = self.settings.shuffled
        linker = ShuffledLinker(terminology, chosen) if shuffled else chosen
        return Linking(terminology, linker, shuffled, self.rules)

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        """Make the featurizer that adds knowledge to what `plain` gives."""
        raise NotImplementedError

    def featurizer_without_knowledge(self, plain: Any, linking: Linking) -> Featurizer:
        return self.featurizer(plain, linking.without_knowledge())

    def check_coverage(self, terminology: str, tasks: Sequence[Coverage]) -> None:
        """Refuse, or warn of, training data on which the method can do nothing."""

    def describe_coverage(self, counts: Coverage) -> str:
        """Say how much of a task's training data the method reaches, as part of a sentence."""
        raise NotImplementedError

    def facts(self, featurizer: Any, example: Example) -> list[Fact]:
        """List what is written into the example's premise."""
        return []

    def attention_maps(self, linking: Linking, example: Example, limit: int) -> Iterator[AttentionMap]:
        """Give the path lengths between a transformer's linked words, and any weights that follow."""
        mentions = linking.linker.link([example.first, example.second or ""])
        first, second = (LinkedWords.of(side, limit) for side in mentions)
        distances = interaction_matrix(linking.terminology, first, second)
        yield AttentionMap("paths", first.words, second.words, distances)


class NoKnowledge(KnowledgeMethod):
    """The method of a model without a terminology. It is never given a Linking."""

    def identity(self) -> dict[str, Any]:
        return {}
