"""Reads a stock model's config, and supplies what some well-known checkpoints leave unsaid."""

import re
from pathlib import Path
from typing import Any

from biomtdnn.features.pieces.wordpieces import PAIR_TEMPLATE
from biomtdnn.models.encoders.hub import hub_arguments, load_part, split_revision
from biomtdnn.models.encoders.stock_heads import EXPORTED_HEAD

# These fact checkers read a pair as one text, and only their makers' code says which.
_TEMPLATES = {
    "factcg-deberta": "{premise}\n\nChoose your answer: based on the paragraph above can we conclude that "
    '"{hypothesis}"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is ',
    "minicheck-deberta": "{premise}[SEP]{hypothesis}",
    "minicheck-roberta": "{premise}</s>{hypothesis}",
}


def load_config(name: str) -> Any:
    import transformers

    values, _ = transformers.PreTrainedConfig.get_config_dict(**hub_arguments(name))
    # BioBERT and others of its time were converted before a config named its family.
    is_early_bert = "model_type" not in values and {"type_vocab_size", "hidden_size"} <= values.keys()
    config = load_part(transformers.BertConfig if is_early_bert else transformers.AutoConfig, name)
    # In the hub's cache, a model's name stands two folders above its files.
    own_name = Path(re.sub(r"/snapshots/\w+$", "", Path(split_revision(name)[0]).resolve().as_posix())).name
    for checker, template in _TEMPLATES.items():
        if checker in own_name.lower().replace("_", "-") and EXPORTED_HEAD not in values:
            setattr(config, PAIR_TEMPLATE, values.get(PAIR_TEMPLATE, template))
            if config.num_labels == 2:
                config.id2label = {0: "not_entailment", 1: "entailment"}
                config.label2id = {label: index for index, label in config.id2label.items()}
    return config
