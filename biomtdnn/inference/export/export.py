"""Exports a saved model, after checking that the format can hold it and that the folder is free."""

import logging
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.files.storage import replacing
from biomtdnn.inference.export.export_formats import write_hf, write_onnx
from biomtdnn.inference.export.model_card import model_card
from biomtdnn.inference.export.onnx_model import require_onnx
from biomtdnn.inference.options import Options
from biomtdnn.inference.stock_models import convert_stock
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import MEMBERS, Manifest, read_manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.saved import follow_umask, load_model
from biomtdnn.models.second_reader import place_of
from biomtdnn.models.stock import is_stock

log = logging.getLogger(__name__)


def export_model(
    model: str | Path,
    out: Path,
    form: str,
    task: str | None = None,
    int8: bool = False,
    options: Options | None = None,
) -> None:
    """Export in the `form` hf or onnx. `out` appears whole, or not at all."""
    if int8 and form != "onnx":
        raise BiomtdnnError("--int8 goes with --format onnx.")
    folder, system = model_path(model), None
    if is_stock(model):
        source, system = convert_stock(model, options or Options())
    elif options and options != Options():
        raise BiomtdnnError(f"--terminology and --labels are for a stock model, and {model} is a saved one.")
    else:
        source = read_manifest(folder)
    _require_encoder_model(source, folder)
    manifest = _with_head(source, task).model_copy(update={"second_reader": None, "base": None})
    if source.second_reader:
        message = "An export holds one network. To verify with both, give --second-reader %s."
        log.warning(message, place_of(source.second_reader, folder))
    if form == "hf":
        if manifest.knowledge and manifest.knowledge.for_checker_only:  # as for any stock folder
            manifest = manifest.model_copy(update={"knowledge": None})
        _require_stock(manifest)
    else:
        require_onnx("onnx", "onnxruntime", "onnxscript")
        manifest = manifest.model_copy(update={"onnx": "int8" if int8 else "fp32"})
    target = _require_free_folder(out)

    system = system or load_model(folder)
    assert isinstance(system, TransformerKind)
    if form == "hf" and not (manifest.pooler and manifest.pooler.dense):
        raise BiomtdnnError("The hf format has no layout for this encoder's family. Use --format onnx.")
    with replacing(target) as draft:
        draft.mkdir()
        gap = (write_onnx if manifest.onnx else write_hf)(system, manifest, draft)
        (draft / "README.md").write_text(model_card(manifest, system.tokenizer), encoding="utf-8")
        follow_umask(draft, like=draft / "README.md")
    if int8:
        log.info("Wrote %s. int8 changes some answers: compare it with the model by biomtdnn evaluate.", out)
    else:
        log.info("Wrote %s. On a few trial inputs, its answers are within %.2g of the model's.", out, gap)


def _require_encoder_model(manifest: Manifest, folder: Path) -> None:
    if manifest.onnx:
        raise BiomtdnnError(f"{folder} is an ONNX export already. Export the model it came from.")
    if manifest.members:
        remedy = f"Export its members, in {folder / MEMBERS}, one at a time, and average their probabilities."
        raise BiomtdnnError(f"{folder} is an ensemble, and an export holds one network.", remedy)
    if manifest.adapter:
        problem = f"{folder} has an adapter, which neither format has a place for."
        raise BiomtdnnError(problem, "To run it elsewhere, copy its folder, or use `biomtdnn serve`.")
    if not manifest.kind.exports:
        raise BiomtdnnError(
            f"{folder} is the {manifest.model} baseline, and only models with a transformer encoder export. "
            "To run it elsewhere, copy its folder and use biomtdnn predict."
        )


def _with_head(manifest: Manifest, task: str | None) -> Manifest:
    """Describe the model as it is exported, which is with one head alone if `task` names one."""
    heads = tuple(head for head in manifest.heads if task in (None, head.name))
    if not heads:
        raise BiomtdnnError(f"This model has no head '{task}'. Choose --task from: {_head_names(manifest)}.")
    if any(head.targets for head in heads):
        log.warning("An export holds each task's own head, and not those of its further targets.")
        heads = tuple(head.model_copy(update={"targets": {}}) for head in heads)
    temperatures = {name: value for name, value in manifest.temperatures.items() if task in (None, name)}
    # A single-sentence head never reads the knowledge branch.
    knowledge = manifest.knowledge if any(head.task_type.takes_knowledge for head in heads) else None
    return manifest.model_copy(update={"heads": heads, "temperatures": temperatures, "knowledge": knowledge})


def _require_stock(manifest: Manifest) -> None:
    if len(manifest.heads) > 1:
        raise BiomtdnnError(f"The hf format holds one head. Choose --task from: {_head_names(manifest)}.")
    [head] = manifest.heads
    if manifest.knowledge:
        reason, setting = f"would not {METHODS[manifest.method_name].description}", "terminology=null"
    elif head.design != "linear":
        reason, setting = f"has no place for the answer network of the {head.name} head", "pair_head=linear"
    elif manifest.hypothesis_only and head.task_type.takes_knowledge:
        reason, setting = "would read the premise, which this model never sees", "hypothesis_only=false"
    else:
        return
    remedy = f"train with {setting}" if manifest.stages else "leave out --terminology"
    raise BiomtdnnError(f"A stock transformers classifier {reason}. Use --format onnx, or {remedy}.")


def _head_names(manifest: Manifest) -> str:
    return ", ".join(head.name for head in manifest.heads)


def _require_free_folder(out: Path) -> Path:
    try:
        target = out.resolve()
        taken = target.exists() and (not target.is_dir() or any(target.iterdir()))
    except (OSError, RuntimeError) as error:  # the latter is a loop of links
        raise BiomtdnnError(f"Cannot write {out}: {error}.") from None
    if taken:
        raise BiomtdnnError(f"{out} is in use, and an export overwrites nothing. Name a new or empty folder.")
    if target == Path.cwd():  # it would be replaced under the shell's feet
        raise BiomtdnnError("Name a new folder for the export, not the current one.")
    return target
