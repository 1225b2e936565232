"""Each public function here times biomtdnn or a peer once. It runs in a new process, for its peak memory."""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import CrossEncoder

import biomtdnn
from benchmarks.measuring import turn_order
from benchmarks.speed.throughput import report, workloads
from benchmarks.speed.throughput.workloads import BATCH_SIZE, MAX_LENGTH, Batches
from biomtdnn.models import kernels
from biomtdnn.models.kinds import KINDS
from biomtdnn.models.methods import METHODS
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.loop import Loop
from biomtdnn.training.loop.memory_reuse import reusing_memory
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.peak_memory import peak_megabytes
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.preparation import featurize
from biomtdnn.training.setup.task_data import TaskData

Timing = dict[str, float]


def with_peak_memory(function: Callable[..., Timing], *arguments: Any) -> Timing:
    """Run a timing with nothing on standard output, and add the GPU's or the process's peak memory."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with contextlib.redirect_stdout(sys.stderr):
        timing = function(*arguments)
    if torch.cuda.is_available():
        return timing | {"peak_mb": torch.cuda.max_memory_allocated() / 1e6}
    return timing | {"peak_mb": peak_megabytes()}


def now() -> float:
    """Read the clock, in seconds, once the GPU has finished its queued work."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def time_training(contender: str, encoder: Path, data: str, steps: int) -> Timing:
    """Time `steps` updates. The "rate" is in real tokens a second, padding left out."""
    config, tasks = workloads.load_workload(data)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
    batches, tokens, padding = workloads.sample_batches(
        config, tasks, tokenizer, steps, contender == report.GROUPED_TRAINER
    )
    if contender in (report.TRAINER, report.GROUPED_TRAINER):
        seconds = _trainer_seconds(encoder, tokenizer, tasks, batches)
    else:
        if contender == report.WITHOUT_ONEDNN:
            kernels.use_onednn = False
        updater = build_updater(config, tasks, encoder, None)
        with reusing_memory(updater.model):  # as in the real loop
            seconds = _biomtdnn_seconds(updater, tasks, batches)
    shape = transformers.AutoConfig.from_pretrained(encoder, trust_remote_code=False)
    weights = (
        shape.num_hidden_layers * shape.hidden_size * (4 * shape.hidden_size + 2 * shape.intermediate_size)
    )
    # A forward and backward pass takes six operations for each weight and token.
    return {"rate": tokens / seconds, "padding": padding, "gflops": 6 * weights * tokens / seconds / 1e9}


def build_updater(
    config: TrainConfig, tasks: list[TaskData], encoder: str | Path, source: str | None
) -> Updater:
    config = config.model_copy(update={"encoder": str(encoder), "terminology": source})
    method = METHODS[config.method_name](config.knowledge)
    torch.manual_seed(config.seed)
    system = KINDS[config.model].build(config, [task.spec for task in tasks], method, None)
    linking = method.open_linking(biomtdnn.open_terminology(source)) if source else None
    features = featurize(tasks, system, linking, config.kind.length_unit)
    return Updater(system.model, tasks, features, config, Processes(config))


def time_knowledge_branch(encoder: Path, steps: int) -> Timing:
    """Return the quartiles of a step's time with the knowledge branch, divided by its time without.

    The two models take turns in one process, as two processes differ by more than the branch costs.
    """
    config, tasks = workloads.load_workload("MedNLI-like")
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
    batches = workloads.sample_batches(config, tasks, tokenizer, steps, grouped=False)[0]
    updaters = {source: build_updater(config, tasks, encoder, source) for source in (None, "embedded")}
    seconds: dict[str | None, list[float]] = {source: [] for source in updaters}
    for step, (index, units) in enumerate(batches):
        for source in turn_order(updaters, step):
            start = now()
            updaters[source].update(step, tasks[index], units)
            seconds[source].append(now() - start)
    ratios = [
        joined / plain for joined, plain in zip(seconds["embedded"][1:], seconds[None][1:], strict=True)
    ]
    return dict(zip(("low", "median", "high"), statistics.quantiles(ratios), strict=True))


def _biomtdnn_seconds(updater: Updater, tasks: list[TaskData], batches: Batches) -> float:
    """Time biomtdnn's updates on all batches but the first, which warms up."""
    ends = []
    for step, (index, units) in enumerate(batches):
        loss = updater.update(step, tasks[index], units)
        if loss.is_cpu or step % 16 == 15:  # as often as the real loop looks
            loss.cpu().isfinite().all()
        if step in (0, len(batches) - 1):
            ends.append(now())
    return ends[1] - ends[0]


def _trainer_seconds(encoder: Path, tokenizer: Any, tasks: list[TaskData], batches: Batches) -> float:
    """Time the stock Trainer, with its fused AdamW, on all batches but the first. Tokenising is left out."""
    rows: list[dict[str, Any]] = []
    order = []
    for index, units in batches:
        examples = [
            tasks[index].splits["train"].examples[row] for row in workloads.example_rows(tasks[index], units)
        ]
        order.append(list(range(len(rows), len(rows) + len(examples))))
        for example in examples:
            inputs = tokenizer(example.first, example.second, truncation=True, max_length=MAX_LENGTH)
            rows.append({**inputs, "label": len(rows) % 3})
    collator = transformers.DataCollatorWithPadding(tokenizer)
    ends = []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
            if state.global_step in (1, len(batches)):
                ends.append(now())

    class FixedBatches(transformers.Trainer):
        def get_train_dataloader(self) -> Any:
            dataset: Any = rows
            loader = torch.utils.data.DataLoader(
                dataset, batch_sampler=order, collate_fn=collator, pin_memory=torch.cuda.is_available()
            )
            return self.accelerator.prepare(loader)

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=len(batches),
            weight_decay=0.01,
            bf16=torch.cuda.is_available(),
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            encoder, trust_remote_code=False
        )
        FixedBatches(model, arguments, train_dataset=rows, callbacks=[Clock()]).train()
    return ends[1] - ends[0]


def time_prediction(contender: str, encoder: Path, count: int) -> Timing:
    """Time going from text to probabilities, tokenising included. The "rate" is in pairs a second."""
    pairs = [(example.first, example.second or "") for example in workloads.mednli_like(count)]
    on_gpu = torch.cuda.is_available()
    predict: Callable[[list[tuple[str, str]]], Any]
    if contender == report.CROSS_ENCODER:
        dtype = torch.bfloat16 if on_gpu else torch.float32
        size = 800 if on_gpu else BATCH_SIZE  # about as many pairs as biomtdnn's batches hold
        peer = CrossEncoder(
            str(encoder), max_length=MAX_LENGTH, model_kwargs={"dtype": dtype}, trust_remote_code=False
        )
        predict = lambda part: peer.predict(part, batch_size=size, apply_softmax=True)  # noqa: E731
    else:
        if contender == report.WITHOUT_ONEDNN:
            kernels.use_onednn = False
        predict = biomtdnn.load(f"{encoder}-run/model", precision="bf16" if on_gpu else "fp32").predict
    predict(pairs[:8])
    start = now()
    predict(pairs)
    return {"rate": count / (now() - start)}


def prepare_encoder(name: str, encoder: Path, random: bool) -> Timing:
    """Write an encoder twice: as a stock checkpoint, and as a saved model for `time_prediction`."""
    workloads.write_encoder(name, encoder, random)
    _train_on(encoder, 3, Path(f"{encoder}-run"), epochs=0)
    return {}


def time_whole_run(encoder: Path, examples: int) -> Timing:
    """Time all that `biomtdnn train` does for one epoch, from reading the file to saving the model.

    The updates' part is given too, as loading and saving cost the same at any size.
    """
    train_epoch, epochs = Loop._train_until_evaluation, []

    def timed(*arguments: Any) -> None:
        start = now()
        train_epoch(*arguments)
        epochs.append(now() - start)

    Loop._train_until_evaluation = timed  # type: ignore[method-assign, assignment]
    with tempfile.TemporaryDirectory() as folder:
        return {"seconds": _train_on(encoder, examples, Path(folder), epochs=1), "updates": sum(epochs)}


def _train_on(encoder: Path, examples: int, folder: Path, epochs: int) -> float:
    """Train on generated pairs through `biomtdnn.train`, and return the seconds that it took."""
    folder.mkdir(exist_ok=True)
    rows = [
        {"premise": e.first, "hypothesis": e.second, "label": e.label}
        for e in workloads.mednli_like(examples)
    ]
    (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    task = {
        "type": "pair",
        "labels": ["entailment", "neutral", "contradiction"],
        "splits": {"train": "train.jsonl"},
    }
    (folder / "task.yaml").write_text(json.dumps(task))
    settings: dict[str, Any] = {
        "init_from": None,
        "terminology": None,
        "max_length": MAX_LENGTH,
        "batch_size": BATCH_SIZE,
    }
    start = now()
    biomtdnn.train(
        "finetune-open",
        encoder=encoder,
        tasks=[folder / "task.yaml"],
        output=folder,
        epochs=epochs,
        **settings,
    )
    return now() - start


def matrix_gflops() -> Timing:
    """Measure the best GFLOP/s of one large matrix product, by PyTorch's own route and by biomtdnn's."""
    device, dtype, size = (
        ("cuda", torch.bfloat16, 8192) if torch.cuda.is_available() else ("cpu", torch.float32, 2048)
    )
    inputs, rates = torch.randn(size, size, device=device, dtype=dtype), {}
    for name, layer_class in (("torch", torch.nn.Linear), ("biomtdnn", kernels.Linear)):
        layer, times = layer_class(size, size, bias=False).to(device, dtype).requires_grad_(False), []
        for _ in range(8):
            start = now()
            layer(inputs)
            times.append(now() - start)
        rates[name] = 2 * size**3 / min(times) / 1e9
    return rates
