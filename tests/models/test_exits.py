"""Rows that leave a frozen encoder early."""

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.models import exits
from tests.tiny import TEXT_PAIRS

ADAPTER = {"exits": [1], "width": 16, "depth": 1, "dropout": 0}
ROWS = [Example(str(number), *pair) for number, pair in enumerate(TEXT_PAIRS[:20])]


@pytest.fixture(scope="module")
def trained(settings, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exits")
    changes = {"encoder": encoder("deberta-v3"), "adapter": ADAPTER, "calibrate": False, "output": folder}
    biomtdnn.train("finetune-open", **settings | changes)
    return folder / "model"


def answers(folder, exit_above, rows=ROWS, **options):
    """Give the probabilities, and the number of tokens that reached the top layer."""
    engine, tokens = load_engine(folder, Options(**options)), []
    model = engine.system.model
    model.adapter.spec = model.adapter.spec.model_copy(update={"exit_above": exit_above})
    top = model.encoder.transformer.encoder.layer[-1]
    top.register_forward_pre_hook(lambda _, inputs: tokens.append(len(inputs[0])))
    return np.exp(engine.score("nli", rows).scores), sum(tokens), engine.reader(rows).pieces.ids.lengths()


def test_a_row_gets_the_first_answer_that_is_sure_and_is_read_no_further(trained):
    (early, unread, lengths), (late, read, _) = answers(trained, 0.01), answers(trained, 1)
    assert (unread, read) == (0, lengths.sum()) and np.abs(early - late).max() > 1e-3
    threshold = float(np.median(early.max(1)))
    leaves = early.max(1) >= threshold
    mixed, read, _ = answers(trained, threshold)
    assert 0 < leaves.sum() < len(ROWS) and read == lengths[~leaves].sum()
    np.testing.assert_allclose(mixed, np.where(leaves[:, None], early, late), atol=1e-5)
    # The padded route cannot skip any work, but answers alike.
    np.testing.assert_allclose(answers(trained, threshold, packing=False)[0], mixed, atol=1e-5)


def test_training_hides_the_layers_above_a_random_exit_from_whole_rows(trained):
    engine = load_engine(trained, Options())
    parts = engine.reader(ROWS).parts.batch(np.arange(len(ROWS)))
    torch.manual_seed(0)
    states = exits.at_random(torch.ones(len(parts.roles), 2, 3), parts, engine.system.model.adapter)
    by_row = states[:, 1].split(parts.real.sum(1).tolist())
    assert states[:, 0].all() and {float(row.mean()) for row in by_row} == {0, 1}


@pytest.mark.parametrize(
    ("task", "layer", "message"), [("nli", 3, "adapter.exits has 3"), ("likeness", 1, "pick one label")]
)
def test_an_exit_that_cannot_work_is_refused(run, tiny_tasks, task, layer, message):
    with pytest.raises(biomtdnn.BiomtdnnError, match=message):
        run(tasks=[tiny_tasks[task]], adapter=ADAPTER | {"exits": [layer]})
