"""The baselines against their equations, worked out one example at a time in NumPy."""

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import biomtdnn
from biomtdnn.data.examples import Example
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.features.words.overlap import NAMES, OverlapBatch, OverlapFeaturizer
from biomtdnn.features.words.sequences import Sequences
from biomtdnn.features.words.word_pairs import SentenceFeaturizer, SentenceKnowledge
from biomtdnn.models.baselines import bicnn_mi
from biomtdnn.models.baselines.esim import Esim
from biomtdnn.models.baselines.infersent import InferSent
from biomtdnn.models.baselines.layers import Recurrent
from biomtdnn.models.baselines.logistic import FeatureModel
from biomtdnn.models.specs import DefinitionSettings, HeadSpec, NetworkSpec

HEADS = [HeadSpec(name="nli", type="pair", labels=("a", "b", "c"), dropout=0)]
WORDS = ["fever", "cough", "rash", "sign", "he", "has", "a", "and", "no", "high", "heat", "of", "the", "body"]
DEFINITIONS = {"fever": ["a high heat of the body", "high heat"], "cough": ["a sign"], "rash": ["a sign"]}
PAIRS = [
    ("he has a fever and a cough", "fever"),
    ("rash", "he has no cough and no rash and no fever and no high heat of the body"),
    ("he has", "the body"),
]
DISTANCES = {("fever", "cough"): 2, ("fever", "rash"): 3, ("cough", "rash"): 3}
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def terminology():
    import networkx as nx

    graph = nx.DiGraph([("fever", "x1"), ("cough", "x1"), ("x1", "x2"), ("rash", "x2")])
    for node in graph:
        graph.add_node(node, name=node, definitions=DEFINITIONS.get(node, []))
    return biomtdnn.open_terminology(graph)


class EachWord:
    def link(self, texts):
        return [
            [
                biomtdnn.Mention(at, at + len(word), word, word, word)
                for at in range(len(text))
                for word in DEFINITIONS
                if text.startswith(word, at)
            ]
            for text in texts
        ]


def prepare(network, terminology=None, dimension=6, **options):
    """A model with weights large enough for a mistake to show, its batch, and each word's vector."""
    table = np.random.default_rng(0).normal(0, 0.6, (len(WORDS), dimension)).astype(np.float16)
    spec = NetworkSpec(dimension=dimension, hidden_size=5, dropout=0.5, **options)
    torch.manual_seed(0)
    model = network(spec, HEADS).eval().requires_grad_(False)
    for weight in model.parameters():
        weight.normal_(0, 0.4)
    sizes = spec.definitions and (spec.definitions.per_concept, spec.definitions.max_length)
    knowledge = terminology and SentenceKnowledge(terminology, EachWord())
    features = SentenceFeaturizer(WordVectors(table, WORDS), None, 50, knowledge, sizes)(
        [Example("", *pair) for pair in PAIRS]
    )
    vectors = dict(zip(WORDS, table.astype(np.float32), strict=True))
    return model, features.batch(np.arange(3), CPU), lambda text: np.array([vectors[w] for w in text.split()])


def lstm(recurrent, words):
    return recurrent.lstm(torch.tensor(words, dtype=torch.float32))[0].numpy()


def dense(layer, values):
    return values @ layer.weight.numpy().T + (0 if layer.bias is None else layer.bias.numpy())


def path_scores(premise, hypothesis, largest):
    def score(a, b):
        distance = 0 if a == b and a in DEFINITIONS else DISTANCES.get((a, b), DISTANCES.get((b, a)))
        return 0 if distance is None else max(1 - distance / largest, 0)

    return np.array([[score(a, b) for b in hypothesis.split()] for a in premise.split()])


@pytest.mark.parametrize("bidirectional", [True, False])
def test_the_lstm_and_its_gradients_are_pytorchs(bidirectional):
    torch.manual_seed(0)
    lengths = np.random.default_rng(0).integers(1, 9, 70)
    words, recurrent = torch.randn(lengths.sum(), 4), Recurrent(4, 3, bidirectional=bidirectional)
    own = recurrent(words, Sequences.of(words.numpy(), lengths))
    stock = torch.cat([recurrent.lstm(part)[0] for part in words.split(lengths.tolist())])
    torch.testing.assert_close(own, stock)
    grads = [torch.autograd.grad(out.square().sum(), list(recurrent.parameters())) for out in (own, stock)]
    torch.testing.assert_close(*grads, atol=1e-4, rtol=1e-4)


def test_variational_dropout_keeps_one_mask_for_a_sequence(monkeypatch):
    torch.manual_seed(0)
    recurrent = Recurrent(200, 2, dropout=0.5, bidirectional=False)
    monkeypatch.setattr(recurrent.lstm, "forward", lambda words: (words,))
    seen = recurrent(torch.ones(5, 200), Sequences.of(np.ones((5, 200)), np.array([3, 2])))
    assert seen[0].equal(seen[1]) and seen[0].equal(seen[2]) and seen[3].equal(seen[4])
    assert not seen[0].equal(seen[3]) and set(seen.flatten().tolist()) == {0, 2}


@pytest.mark.parametrize(
    ("network", "layers"), [(InferSent, ["first_layer", "second_layer"]), (Esim, ["hidden"])]
)
def test_the_classifiers_layers_read_through_dropout_in_training_only(network, layers):
    model, batch, _ = prepare(network)
    zeros = {}
    for name in layers:
        model.get_submodule(name).register_forward_pre_hook(
            lambda _, inputs, name=name: zeros.setdefault(name, []).extend(inputs[0].flatten().eq(0).tolist())
        )
    for training in (False, True):
        zeros.clear()
        for _ in range(20):
            model.train(training).encode(batch)
        assert [np.mean(zeros[name]) for name in layers] == pytest.approx(
            [training / 2] * len(layers), abs=0.1
        )


@pytest.mark.parametrize("paths", [False, True])
def test_esim(terminology, paths):
    model, batch, vectors = prepare(Esim, terminology if paths else None, paths=paths)
    if paths:
        model.path_attention.largest.fill_(2.5)
    for row, pair in enumerate(PAIRS):
        a, b = (lstm(model.reader, vectors(text)) for text in pair)
        np.testing.assert_allclose(
            model.alignment_scores(batch)["co-attention"][row, : len(a), : len(b)], a @ b.T, atol=1e-5
        )
        branches, pools = [a @ b.T, *([path_scores(*pair, 2.5)] if paths else [])], []
        for own, other, scores in ((a, b, branches), (b, a, [branch.T for branch in branches])):
            aligned = [softmax(branch, axis=1) @ other for branch in scores]
            projected = [dense(model.projection, np.c_[own, x, own - x, own * x]).clip(0) for x in aligned]
            composed = lstm(model.composer, np.hstack(projected))
            pools += [composed.max(0), composed.mean(0)]
        expected = np.tanh(dense(model.hidden, np.hstack(pools)))
        np.testing.assert_allclose(model.encode(batch)[row], expected, atol=1e-5)


@pytest.mark.parametrize("paths", [False, True])
def test_infersent(terminology, paths):
    model, batch, vectors = prepare(InferSent, terminology if paths else None, paths=paths)
    if paths:
        model.path_attention.largest.fill_(3)
    for row, pair in enumerate(PAIRS):
        a, b = (lstm(model.reader, vectors(text)) for text in pair)
        if paths:
            scores = path_scores(*pair, 3)
            a, b = np.r_[a, softmax(scores, axis=1) @ b], np.r_[b, softmax(scores.T, axis=1) @ a]
        u, v = a.max(0), b.max(0)
        hidden = np.tanh(dense(model.first_layer, np.r_[u, v, abs(u - v), u * v]))
        np.testing.assert_allclose(
            model.encode(batch)[row], np.tanh(dense(model.second_layer, hidden)), atol=1e-5
        )


@pytest.mark.parametrize(("per_concept", "dimension"), [(1, 6), (2, 7)])
@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize("bidirectional", [True, False])
def test_the_definition_reader(terminology, bidirectional, attention, per_concept, dimension):
    settings = DefinitionSettings(
        bidirectional=bidirectional, attention=attention, per_concept=per_concept, max_length=5
    )
    model, batch, vectors = prepare(Esim, terminology, dimension, definitions=settings)
    reader, expected = model.definition_reader, []
    for word in " ".join(pair[side] for side in (0, 1) for pair in PAIRS).split():
        [e], texts = vectors(word), sorted(DEFINITIONS.get(word, []), key=len)[:per_concept]
        read = [lstm(reader.reader, vectors(text)[:5])[:, :dimension] for text in texts]
        if read and attention:
            h = np.vstack(read)
            scores = dense(reader.score, expit(dense(reader.from_state, h) + dense(reader.from_word, e)))
            e = e + softmax(scores[:, 0]) @ h
        elif read:
            forward = (dimension + 1) // 2 if bidirectional else dimension
            e = e + np.mean([np.r_[h[-1, :forward], h[0, forward:]] for h in read], axis=0)
        expected.append(e)
    np.testing.assert_allclose(reader(batch.words.vectors, batch.definitions), expected, atol=1e-5)
    # Seven words have a definition, and cough and rash have the same one.
    assert (len(batch.definitions.defined), len(batch.definitions.texts.lengths)) == (7, 1 + per_concept)


def pooled(matrix, size):
    for _ in range(2):
        rows = np.resize(np.arange(len(matrix)), max(len(matrix), size))
        runs = np.array_split(rows[::-1], size)[::-1]  # array_split puts the longer runs first
        matrix = np.array([matrix[run].max(0) for run in runs]).T
    return matrix


def test_dynamic_pooling():
    matrix = torch.tensor([[1.0, 9, 3, 4, 2], [5, 0, 7, 1, 8], [2, 6, 1, 0, 3]])[None, None]

    def pool(rows, columns, size):
        return bicnn_mi.dynamic_pool(matrix, torch.tensor([rows]), torch.tensor([columns]), size)[
            0, 0
        ].tolist()

    assert pool(3, 5, 2) == [[9, 4], [6, 8]]  # rows 1 + 2, columns 2 + 3
    assert pool(2, 4, 3) == [[1, 9, 4], [5, 0, 7], [1, 9, 4]]  # the first row comes round again
    draw = np.random.default_rng(0)
    matrices, rows, columns = draw.random((40, 2, 23, 31)), draw.integers(1, 24, 40), draw.integers(1, 32, 40)
    found = bicnn_mi.dynamic_pool(*map(torch.from_numpy, (matrices, rows, columns)), 6)
    for whole, height, width, grids in zip(matrices, rows, columns, found, strict=True):
        np.testing.assert_array_equal(grids, [pooled(part[:height, :width], 6) for part in whole])


@pytest.mark.parametrize("dimension", [8, 5])
def test_bicnn_mi(dimension):
    model, batch, vectors = prepare(bicnn_mi.BiCnnMi, dimension=dimension)

    def block(layer, values, k):  # [rows, maps, columns]
        filters = layer.convolution.weight.unflatten(0, (len(values), -1)).numpy()
        wide = np.array(
            [
                [sum(np.convolve(x, w[::-1]) for x, w in zip(row, out, strict=True)) for out in outs]
                for row, outs in zip(values, filters, strict=True)
            ]
        )
        folded = np.array([wide[at : at + 2].mean(0) for at in range(0, len(wide), 2)])
        active = np.tanh(folded + layer.bias.numpy())
        return folded, np.take_along_axis(active, np.sort(np.argsort(-active)[..., :k]), -1)

    def levels(text):
        words = vectors(text).T[:, None]
        short, kept = block(model.first_block, words, max(4, words.shape[-1] // 2 + 1))
        return words, short, *block(model.second_block, kept, 4)

    for row, pair in enumerate(PAIRS):
        grids = [
            pooled(np.exp(-((a[:, m, :, None] - b[:, m, None]) ** 2).sum(0) / 4), size).ravel()
            for a, b, size in zip(*map(levels, pair), (10, 10, 6, 2), strict=True)
            for m in range(a.shape[1])
        ]
        np.testing.assert_allclose(model.encode(batch)[row], np.concatenate(grids), atol=1e-5)


def test_the_features_of_a_pair():
    class Embedder:
        def encode(self, texts, **_):
            return np.array([[3.0, 4.0], [3.0, 0.0]])

    pair = Example("", "He has no fever today.", "he has NO fever, never")
    [values] = OverlapFeaturizer(Embedder(), 512)([pair]).values
    assert dict(zip(NAMES, values, strict=True)) == pytest.approx(
        dict(zip(NAMES, [4 / 5, 4 / 5, 4 / 6, 3 / 5, 2 / 4, 5 / 21, 1, 2, 0, 0.6, 4], strict=True))
    )


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 2], [1, 2]])
def test_the_feature_model_is_scikit_learns(labels):
    draw = np.random.default_rng(0)
    targets = draw.choice(labels, 200)
    values = (draw.normal(2, 3, (200, len(NAMES))) + targets[:, None]).astype(np.float32)
    model = FeatureModel(HEADS).eval().requires_grad_(False)
    model.fit("nli", values, targets)
    stock = make_pipeline(StandardScaler(), LogisticRegression()).fit(values.astype(float), targets)
    found = model.scores("nli", OverlapBatch(torch.from_numpy(values))).exp()
    np.testing.assert_allclose(found[:, labels], stock.predict_proba(values), atol=1e-4)
