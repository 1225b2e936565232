"""Names a loaded model and all that decides its answers, for reports and audit trails."""

import hashlib
import json
from typing import Any

from biomtdnn.inference.engines import Engine
from biomtdnn.models.second_reader import FOLDER


def describe_model(engine: Engine) -> dict[str, Any]:
    """Name what decides the answers. The second reader is opened, so that a fault in it shows now."""
    manifest, second = engine.manifest, engine.second_reader and describe_model(engine.second_reader())
    if second and second["encoder"] == FOLDER:  # a saved copy is known only by its folder's name
        second["encoder"] = manifest.second_reader
    linking, checker = engine.linking, json.loads(json.dumps(manifest.checker))  # as a journal gives it back
    if corrections := checker.get("corrections"):  # they are hundreds of numbers
        checker["corrections"] = hashlib.sha256(json.dumps(corrections).encode()).hexdigest()[:16]
    return {
        "encoder": manifest.encoder,
        "fingerprint": manifest.fingerprint,
        "precision": engine.precision,
        "labels": {head.name: list(head.labels) for head in manifest.heads},
        "terminology": linking and linking.terminology.name,
        "knowledge_fingerprints": linking and [linking.terminology.fingerprint, linking.rules.fingerprint],
        "word_lists": [engine.method.rules.fingerprint, engine.method.lists.fingerprint],
        "checker": checker,
        "abstain_below": manifest.abstain_below,
        "second_reader": second,
        "omissions": engine.omissions and describe_model(engine.omissions),
    }
