"""Writes an export's README.md from names and settings alone, so that it holds no path or training text."""

import json
from typing import Any

import yaml

from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.wordpieces import stock_input
from biomtdnn.inference.export.onnx_model import GRAPH, TOKENIZER, output_name
from biomtdnn.models.heads import HEADS
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.specs import HeadSpec

_LIMITS = """\
## Limits

This is research software, not a medical device. It reads English, and can be confidently wrong, most of all
on text unlike its training data. The licences of the encoder and of the training data apply to these weights:
read a restricted data set's agreement before you share them.
"""


def model_card(manifest: Manifest, tokenizer: Any) -> str:
    metadata: dict[str, object] = {
        "language": "en",
        "library_name": "onnx" if manifest.onnx else "transformers",
        "pipeline_tag": HEADS[manifest.heads[0].type]["linear"].pipeline,
        "tags": ["biomtdnn"],
    }
    if "/" in manifest.encoder:  # a hub name; a folder is recorded by its last part
        metadata["base_model"] = manifest.encoder.partition("@")[0]
    pair = stock_input(tokenizer, Example("1", "PREMISE", "HYPOTHESIS"))
    use = _onnx_use(manifest) if manifest.onnx else _stock_use(manifest.heads[0], pair)
    if isinstance(pair, str):
        use += f"\nGive the tokenizer a pair as one text: `{json.dumps(pair)}`.\n"
    return (
        f"---\n{yaml.safe_dump(metadata)}---\n\n# A biomtdnn model\n\n"
        f"## Use\n\n{use}\n## Details\n\n```yaml\n{_details(manifest)}```\n\n{_LIMITS}"
    )


def _details(manifest: Manifest) -> str:
    """Describe the model in YAML, so that no name of the user's becomes markup."""
    details: dict[str, object] = {
        "encoder": manifest.encoder,
        "tasks of each training stage": [list(stage) for stage in manifest.stages],
        "heads": {head.name: _head(head, manifest.temperatures.get(head.name)) for head in manifest.heads},
        "word pieces read": manifest.max_length,
        "precision": manifest.onnx or "fp32",
        "fingerprint of the source weights": manifest.fingerprint,
    }
    if manifest.knowledge and not manifest.knowledge.for_checker_only:
        details["terminology, not included"] = manifest.knowledge.terminology
        details["another runtime must, as biomtdnn does"] = METHODS[manifest.method_name].description
    if manifest.knowledge and manifest.knowledge.shuffled:
        details["control"] = "its terms lead to random concepts"
    if manifest.hypothesis_only:
        details["premise"] = "never seen in training; pass an empty one"
    if manifest.abstain_below:
        details["biomtdnn gives no label below the probability"] = manifest.abstain_below
    return yaml.safe_dump(details, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _head(head: HeadSpec, temperature: float | None) -> dict[str, object]:
    calibration = "none" if temperature is None else f"temperature {temperature}, already applied"
    details = {"type": head.type, "outputs": list(head.task_type.outputs), "calibration": calibration}
    thresholds = {"thresholds, which another runtime must apply": head.thresholds}
    return {**details, **thresholds} if head.thresholds else dict(details)


def _stock_use(head: HeadSpec, pair: str | tuple[str, str]) -> str:
    if head.task_type.scores_tokens:
        auto_class = HEADS[head.type]["linear"].stock_layout[0]
        return (
            f"```python\nfrom transformers import {auto_class}, AutoTokenizer\n\n"
            'tokenizer = AutoTokenizer.from_pretrained("THIS_FOLDER")\n'
            f'model = {auto_class}.from_pretrained("THIS_FOLDER")\n```\n'
        )
    given = pair if head.task_type.reads_pairs else "TEXT"
    item = given if isinstance(given, str) else {"text": given[0], "text_pair": given[1]}
    return (
        "```python\nfrom transformers import pipeline\n\n"
        'classify = pipeline("text-classification", model="THIS_FOLDER")\n'
        f'classify({json.dumps(item)}, top_k=None, truncation="only_first")\n```\n'
    )


def _onnx_use(manifest: Manifest) -> str:
    return (
        "```sh\nbiomtdnn predict THIS_FOLDER pairs.csv"
        f"{' --task HEAD' if len(manifest.heads) > 1 else ''}\n```\n\n"
        f"Or run `{GRAPH}` yourself on the output of `{TOKENIZER}/`, padded on the right. A head's output,\n"
        f"`{output_name('HEAD')}`, holds a score for each of its outputs, in their order.\n"
        "biomtdnn's docs/reference/export.md describes the inputs.\n"
    )
