"""Models that scikit-learn and skl2onnx wrote, and JSON with floats, as exact networks."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from skl2onnx import to_onnx
from sklearn import linear_model, preprocessing, svm
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from support import TESTS, brute
from support.reading import complaint
from threshcap import Network, gadget, realize, verify

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(0)
POINTS = (RANDOM.normal(size=(300, 3)) * [1, 20, 0.1] + [0, 50, 1]).astype(np.float32)
SCORES = POINTS[:, 0] * (POINTS[:, 1] - 40)
KINDS = np.array(["ash", "elm"])[(SCORES > 0).astype(int)]


def perceptron(*sizes, **options):
    return MLPClassifier(sizes, solver="lbfgs", max_iter=20, random_state=1, **options)


def scaled(model):
    return make_pipeline(preprocessing.StandardScaler(), model)


MODELS = {
    "logistic": linear_model.LogisticRegression(),
    "scaled": scaled(linear_model.LogisticRegression()),
    "perceptron": scaled(linear_model.Perceptron()),
    "log loss": scaled(linear_model.SGDClassifier(loss="log_loss", random_state=0)),
    "huber": scaled(linear_model.SGDClassifier(loss="modified_huber", random_state=0)),
    "ridge": linear_model.RidgeClassifier(),
    "robust": make_pipeline(preprocessing.RobustScaler(), linear_model.LogisticRegression()),
    "svm": svm.LinearSVC(),
    "relu": make_pipeline(
        preprocessing.MinMaxScaler(), preprocessing.MaxAbsScaler(), perceptron(5)
    ),
    "deep": scaled(perceptron(6, 4, 3)),
    "identity": scaled(perceptron(4, activation="identity")),
}


def converted(model, path, points=POINTS):
    path.write_bytes(to_onnx(model, points[:1]).SerializeToString())
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_own_predictions(name, tmp_path):
    model = MODELS[name].fit(POINTS.astype(float), KINDS)
    predicted = model.predict(POINTS.astype(float)).tolist()
    assert len(set(predicted)) == 2
    sources = [model, converted(model, tmp_path / "a.onnx")]
    if name not in ("ridge", "svm"):  # skl2onnx cannot write these in float64.
        sources.append(converted(model, tmp_path / "b.onnx", POINTS.astype(float)))
    for source in sources:
        Network.load(source).save(tmp_path / "n.json")
        network = Network.load(tmp_path / "n.json")
        assert network == Network.load(source)
        assert [network.classes[k] for k in network.evaluate(POINTS).ravel()] == predicted


def test_several_labels_are_several_outputs(tmp_path):
    model = scaled(perceptron(5)).fit(POINTS, np.column_stack([SCORES > 0, POINTS[:, 2] > 1]) * 1)
    for source in (model, converted(model, tmp_path / "m.onnx")):
        assert np.array_equal(Network.load(source).evaluate(POINTS), model.predict(POINTS))


@pytest.mark.parametrize(
    "model", [linear_model.Perceptron(), svm.LinearSVC(), svm.SVC(kernel="linear")]
)
def test_a_tie_goes_as_in_the_model(model, tmp_path):
    points = np.array([[-1.0], [1.0], [0.0]])
    model.fit(points[:2], [0, 1])
    if not isinstance(model, svm.SVC):
        model.intercept_[:] = 0
        network = Network.load(converted(model, tmp_path / "m.onnx", points.astype("f4")))
        assert network.evaluate([[0], ["1e-999"]]).tolist() == [[0], [1]]
    assert model.decision_function(points)[2] == 0
    network = Network.load(model)
    for each in (network, network.without_ties()):
        assert each.evaluate(points).ravel().tolist() == model.predict(points).tolist()


def test_verify_names_the_wrong_rows(cli, tmp_path):
    model = scaled(perceptron(5)).fit(POINTS, KINDS)
    frame = pd.DataFrame(POINTS.astype(float), columns=list("abc")).assign(
        kind=model.predict(POINTS)
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    answer = cli(
        "verify", converted(model, tmp_path / "m.onnx"), "--against", "t.csv", "--json"
    ).json
    assert (answer["verdict"], answer["basis"]) == ("yes", "certified")
    wrong = np.flatnonzero(model.predict(POINTS) != KINDS) + 1
    assert verify(model, against=POINTS, labels=KINDS).wrong_rows == tuple(wrong) != ()
    assert "the model's classes" in complaint(verify, model, against=POINTS, labels=SCORES > 0)
    assert verify(model, against=POINTS, labels=SCORES > 0, positive=1).wrong_rows == tuple(wrong)


def test_the_models_classes_say_which_label_is_1():
    model = linear_model.Perceptron().fit([[-1], [1]], ["Yes", "no"])
    model.intercept_[:] = 0
    result = verify(model, against=[[-1, "Yes"], [0, "Yes"], ["1/1000", "no"]])
    assert (result.verdict, result.basis) == ("yes", "certified")
    assert verify(model, against=[[0, "no"], [1, "no"]]).wrong_rows == (1,)


def test_a_scaler_is_applied_without_rounding():
    model = scaled(linear_model.LogisticRegression()).fit(POINTS[:, :1].astype(float), SCORES > 0)
    scaler, linear = model
    ratio = Fraction(linear.intercept_[0]) / Fraction(linear.coef_[0, 0])
    tie, step = Fraction(scaler.mean_[0]) - ratio * Fraction(scaler.scale_[0]), Fraction(1, 10**90)
    assert Network.load(model).evaluate([[tie - step], [tie], [tie + step]]).tolist() == [
        [0],
        [0],
        [1],
    ]


def test_a_frame_gives_the_names_of_the_inputs():
    frame = pd.DataFrame(POINTS, columns=list("abc"))
    model = scaled(linear_model.LogisticRegression()).fit(frame, SCORES > 0)
    assert np.array_equal(
        Network.load(model).evaluate(frame[list("cab")])[:, 0], model.predict(frame)
    )


@pytest.mark.parametrize(
    ("model", "classes", "part"),
    [
        (linear_model.LogisticRegression(), 3, "largest of 3 scores"),
        (perceptron(3), 3, "largest of 3 scores"),
        (perceptron(3, activation="tanh"), 2, "ReLU"),
        (make_pipeline(preprocessing.Normalizer(), linear_model.Perceptron()), 2, "Normalizer"),
        (DecisionTreeClassifier(max_depth=1), 2, "can be read"),
    ],
)
def test_other_models_are_refused(model, classes, part, tmp_path):
    assert "not been fitted" in complaint(Network.load, model)
    model.fit(POINTS, np.arange(len(POINTS)) % classes)
    for source in (model, converted(model, tmp_path / "m.onnx")):
        assert part in complaint(Network.load, source)


def test_a_model_of_three_classes_as_an_architecture_gets_no_no(tmp_path):
    points = np.array([[-1.0], [0.0], [1.0]], dtype=np.float32)
    model = linear_model.LogisticRegression(C=100).fit(points, [0, 1, 2])
    path = converted(model, tmp_path / "m.onnx", points)
    assert model.predict(points).tolist() == [0, 1, 2]
    assert "pass --arch 1-3" in complaint(realize, points, [0, 1, 2], arch=path)
    assert realize(points, [0, 1, 2], arch="1-3").verdict == "no"
    assert realize(points[::2], [[1, 0, 0], [0, 0, 1]], arch=path).verdict == "yes"


def test_a_detector_of_outliers_is_refused():
    assert "can be read" in complaint(Network.load, linear_model.SGDOneClassSVM().fit(POINTS))


def test_an_export_keeps_the_ties_and_classes(tmp_path):
    network = Network.load(TESTS / "samples" / "strict.json")
    network.save(tmp_path / "n.onnx")
    again = Network.load(tmp_path / "n.onnx")
    assert (again, again.classes) == (network, network.classes)


SITES = pd.DataFrame({"soil": ["loam", "clay", "sand"], "ph": [1, 2, 7], "tree": ["a", "b", "c"]})


@pytest.mark.parametrize("name", ["n.json", "n.onnx"])
def test_a_found_network_reads_other_rows_as_it_read_its_own(name, tmp_path):
    path = tmp_path / name
    realize(SITES, one_hot=True, each_class=True, export=path)
    assert verify(path, against=SITES[1:]).verdict == "yes"
    assert verify(path, against=SITES[1:].assign(tree="b")).wrong_rows == (2,)
    assert "not 'd'" in complaint(verify, path, against=SITES.assign(tree=["a", "b", "d"]))
    realize(SITES[:2], one_hot=True, positive="a", export=path)
    assert verify(path, against=SITES[:2]).verdict == "yes"


def test_inputs_keep_their_names_in_answers_and_compositions():
    frame = pd.DataFrame({"u": [0, 1, 0, 1], "v": [0, 0, 1, 1]})
    result, other = realize(frame, [0, 1, 0, 0]), realize(frame[["v", "u"]], [0, 1, 0, 0]).network
    found = result.network
    for network in (
        Network.load(result.to_json()),
        found.padded("2-2-1"),
        found.then(realize("a").network),
        found.beside(found, share_inputs=True),
    ):
        assert network.evaluate(frame[["v", "u"]])[:, 0].tolist() == [0, 1, 0, 0]
    assert "different orders" in complaint(found.beside, other, share_inputs=True)


def test_an_exported_model_is_read_back(tmp_path):
    network = gadget("multiplex", "0xe8", "0x80").network
    network.save(tmp_path / "n.onnx")
    cube = brute.cube(network.architecture.inputs)
    again = Network.load(tmp_path / "n.onnx")
    assert (again.widths, again.evaluate(cube).tolist()) == (
        network.widths,
        network.evaluate(cube).tolist(),
    )


@pytest.mark.parametrize("hidden", [{}, {"hidden": "relu"}])
def test_floats_in_json_are_exact_text(hidden, tmp_path):
    def layer(inputs, units):
        rows = (
            RANDOM.integers(-4, 5, (units, inputs + 1)) / RANDOM.choice([4, 10], (units, 1))
        ).tolist()
        return [{"weights": row[1:], "bias": row[0]} for row in rows]

    points = [(a, b) for a in range(-4, 5) for b in range(-4, 5)]
    for _ in range(20):
        document = {"layers": [layer(2, 3), layer(3, 2), layer(2, 2)], **hidden}
        (tmp_path / "n.json").write_text(json.dumps(document))
        values = np.array(points, dtype=object)
        for units in json.loads(json.dumps(document), parse_float=Fraction)["layers"]:
            sums = values @ np.array([u["weights"] for u in units]).T + [u["bias"] for u in units]
            values = np.maximum(sums, 0) if hidden else (sums >= 0).astype(int).astype(object)
        for source in (document, tmp_path / "n.json"):
            assert np.array_equal(Network.load(source).evaluate(points), sums >= 0)


def test_a_stored_strict_network():
    network = Network.load(TESTS / "samples" / "strict.json")
    assert (network.classes, network([0]), network([1])) == (("ash", "elm"), (0,), (1,))
