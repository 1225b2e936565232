"""Runs a stock classifier of a family that the encoder does not support, such as BART, as it is."""

from collections.abc import Sequence

import numpy as np
import torch

from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.batches import PieceFeatures, PieceFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.inference.engines import Scored, SingleModelEngine, move_to_device, uses_bf16, uses_int8
from biomtdnn.inference.export.onnx_model import batches_of_similar_length, padded_inputs
from biomtdnn.inference.options import Options
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.inference.stock_models import describe_stock, stock_fingerprint
from biomtdnn.models.encoders.hub import load_part
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.kernels import limit_kernel_caches
from biomtdnn.models.stock import read_config, untrained_head


class StockEngine(SingleModelEngine):
    """An engine that runs a stock classifier through transformers' own forward pass."""

    def __init__(self, name: str, options: Options) -> None:
        limit_kernel_caches()
        manifest, method = describe_stock(name, options)
        import transformers

        config, family = read_config(name), transformers.AutoModelForSequenceClassification
        with explaining_load_errors(f"the model '{name}'"):
            self._tokenizer = load_tokenizer(name, config)
            self._model, report = load_part(family, name, dtype=torch.float32, output_loading_info=True)
        if report["missing_keys"]:
            raise untrained_head(name)
        move_to_device(self._model.eval(), options)
        manifest = manifest.model_copy(update={"fingerprint": stock_fingerprint(self._model)})
        super().__init__(manifest, method, options)
        pieces = WordPieces(self._tokenizer, min(manifest.max_length, self._tokenizer.model_max_length))
        self.reader = InputReader(PieceFeaturizer(pieces), method, self.linking, hypothesis_only=False)
        uses_int8(options, manifest, None)  # refuses it
        self.precision = "bf16" if uses_bf16(options, self._model.device) else "fp32"

    @torch.no_grad()
    def score(self, task: str, examples: Sequence[Example], progress: bool = False) -> Scored:
        features, device, padding = self.reader(examples), self._model.device, self._model.config.pad_token_id
        assert isinstance(features, PieceFeatures)
        batches = batches_of_similar_length(features.pieces.ids.lengths())
        if padding is None:  # a decoder finds the end of a text by this id, so without one it cannot batch
            batches = list(np.arange(len(examples))[:, None])
        scores = np.empty((len(examples), self._model.config.num_labels), np.float32)
        with ProgressBar(task, len(examples), shown=progress, delay=2) as bar:
            for rows in batches:
                inputs = padded_inputs(features.pieces, rows)
                inputs["input_ids"][inputs["attention_mask"] == 0] = padding or 0
                names = self._tokenizer.model_input_names
                tensors = {name: torch.tensor(inputs[name], device=device) for name in names}
                with torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16"):
                    scores[rows] = self._model(**tensors).logits.float().cpu().numpy()
                bar.advance(len(rows))
        return Scored(torch.from_numpy(scores).log_softmax(-1).numpy(), features.stats, scores)
