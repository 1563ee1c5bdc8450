"""Trained models as exact networks with integer weights, and reading those of scikit-learn.

A model's floats are exact binary values, and scalers and dense layers are composed without
rounding. Multiplying a unit by a positive number changes no step, and only scales a ReLU, for
which the next layer makes up. So every unit can be given integers.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import gcd, lcm
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.errors import InputError, plural, type_name
from threshcap.models.base.matrices import Integers
from threshcap.models.base.python_values import cell_text
from threshcap.models.bulk_rows import factored
from threshcap.models.network import Network
from threshcap.models.units import Unit

__all__ = ["Affine", "fitted_network", "is_fitted_model", "rationals"]

# "odd" stands for any function with the sign of its argument, such as tanh.
_Activation = Literal["step", "relu", "odd"]
_Rationals = NDArray[Any]

_MAX_BITS = 2**32
_LINEAR_MODULES = ("sklearn.linear_model", "sklearn.svm", "sklearn.discriminant_analysis")
_OTHER_UNITS = "its hidden units are not all steps or all ReLUs, so it has no exact form here"


def rationals(values: Any) -> _Rationals:
    """Return the exact values of an array of any shape, in one row."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError("it has a weight that is no finite number")
    return np.array([Fraction(value) for value in array.ravel().tolist()], dtype=object)


@dataclass(frozen=True)
class Affine:
    """The values `scale * (matrix @ u) + shift`, where u are those of the last of the `layers`.

    Without layers u is the input, and without a matrix each value reads just its own u.
    """

    inputs: int
    scale: _Rationals
    shift: _Rationals
    matrix: Integers | None = None
    layers: tuple[tuple[_Activation, tuple[Unit, ...]], ...] = ()

    @classmethod
    def of_input(cls, size: int) -> Self:
        check_connections(size)
        return cls(size, rationals(np.ones(size)), rationals(np.zeros(size)))

    def __len__(self) -> int:
        return len(self.scale)

    @property
    def is_bits(self) -> bool:
        """Whether every value is a step's, or its negation."""
        is_step = self.matrix is None and bool(self.layers) and self.layers[-1][0] == "step"
        return is_step and {*zip(self.scale, self.shift, strict=True)} in ({(1, 0)}, {(-1, 1)})

    def times(self, factors: Any) -> Self:
        self._check_fits(factors)
        return replace(self, scale=self.scale * factors, shift=self.shift * factors)

    def over(self, divisors: _Rationals) -> Self:
        if not divisors.all():
            raise InputError("it divides by zero")
        return self.times(1 / divisors)

    def plus(self, terms: Any) -> Self:
        self._check_fits(terms)
        return replace(self, shift=self.shift + terms)

    def _check_fits(self, constants: Any) -> None:
        if np.size(constants) not in (1, len(self)):
            raise InputError(
                f"it has {np.size(constants)} constants for {plural(len(self), 'value')}"
            )

    def dense(self, weights: NDArray[Any]) -> Self:
        """Apply a matrix of floats, with a row for each new value."""
        check_connections(weights.size)
        if weights.shape[1:] != (len(self),) or not np.isfinite(weights).all():
            raise InputError(f"a layer lacks finite weights for {plural(len(self), 'value')}")
        digits, twos, _ = factored(weights, "binary")
        lowest = twos.min(axis=1, keepdims=True)
        whole = digits.astype(object) << twos - lowest
        powers = np.array([Fraction(2) ** power for power in lowest.ravel().tolist()])
        (factors, scale), (terms, shift) = _over_one(self.scale), _over_one(self.shift)
        if max(scale, shift).bit_length() * weights.size > _MAX_BITS:
            raise InputError("its exact weights would take too much memory; convert it to ONNX")
        matrix = whole * factors if self.matrix is None else (whole * factors) @ self.matrix
        return replace(
            self, scale=powers / scale, shift=powers * (whole @ terms) / shift, matrix=matrix
        )

    def beside(self, other: Self) -> Self:
        if self.layers is not other.layers:
            raise InputError("it joins the values of different layers")
        matrices = [
            np.eye(len(a), dtype=object) if a.matrix is None else a.matrix for a in (self, other)
        ]
        scale, shift = np.append(self.scale, other.scale), np.append(self.shift, other.shift)
        return replace(self, scale=scale, shift=shift, matrix=np.vstack(matrices))

    def through(self, activation: _Activation) -> Self:
        """Apply an activation. A step is 1 from 0 on."""
        check_connections(len(self) ** 2 if self.matrix is None else 0)
        matrix = np.eye(len(self), dtype=object) if self.matrix is None else self.matrix
        units, sizes = [], []
        for row, scale, shift in zip(matrix, self.scale, self.shift, strict=True):
            (factor, bias), denominator = _over_one([scale, shift])
            weights = (row * factor).tolist()
            divisor = gcd(bias, *weights) or 1
            units.append(Unit(tuple(weight // divisor for weight in weights), bias // divisor))
            sizes.append(Fraction(divisor, denominator) if activation == "relu" else Fraction(1))
        layers = (*self.layers, (activation, tuple(units)))
        return type(self)(self.inputs, np.array(sizes), self.shift * 0, None, layers)

    def above_zero(self) -> Self:
        return self.times(-1).through("step").times(-1).plus(1)

    def largest(self, last_wins: bool = False) -> Self:
        """Return the position of the larger of two values. A tie goes to the first by default."""
        if len(self) != 2:
            raise _many_scores(len(self))
        difference = self.dense(np.array([[-1.0, 1.0]]))
        return difference.through("step") if last_wins else difference.above_zero()

    def network(self) -> Network:
        """Return the network of these bits, or else of a threshold at 0 before any squashing."""
        if not self.is_bits:
            last = self.layers[-1][0] if self.layers and self.matrix is None else None
            if last == "relu":
                raise InputError("it ends in ReLUs, which never fall below a threshold at 0")
            return (self.plus(-self.shift) if last == "odd" else self).through("step").network()
        *hidden, (_, outputs) = self.layers
        if hidden and hidden[-1][0] == "odd":
            outputs = tuple(_before_squashing(unit, hidden[-1][1]) for unit in outputs)
            hidden.pop()
        is_strict = self.scale[0] < 0
        outputs = tuple(map(_negated, outputs)) if is_strict else outputs
        activations, layers = (
            {name for name, _ in hidden},
            [*(units for _, units in hidden), outputs],
        )
        if activations not in (set(), {"step"}, {"relu"}):
            raise InputError(_OTHER_UNITS)
        architecture = Architecture.layered([self.inputs, *map(len, layers)])
        architecture = replace(architecture, has_relu="relu" in activations)
        return Network(architecture, sum(layers, ()), is_strict=bool(is_strict))


def _many_scores(amount: int) -> InputError:
    return InputError(
        f"it picks the largest of {plural(amount, 'score')}, which no threshold on each does; "
        "give a model of two classes"
    )


def _over_one(values: Any) -> tuple[Integers, int]:
    """Return fractions as numerators over their least common denominator, and that."""
    denominator = lcm(*{value.denominator for value in values})
    numerators = [value.numerator * (denominator // value.denominator) for value in values]
    return np.array(numerators, dtype=object), denominator


def _negated(unit: Unit) -> Unit:
    return Unit(tuple(-weight for weight in unit.weights), -unit.bias)


def _before_squashing(unit: Unit, squashed: tuple[Unit, ...]) -> Unit:
    """Return the same test on the sums themselves, if it asks only for the sign of one."""
    used = [
        (weight, source) for weight, source in zip(unit.weights, squashed, strict=True) if weight
    ]
    if unit.bias or len(used) != 1:
        raise InputError(_OTHER_UNITS)
    ((weight, source),) = used
    return source if weight > 0 else _negated(source)


def is_fitted_model(source: object) -> bool:
    """Whether this is an estimator of scikit-learn, which is never imported."""
    return hasattr(source, "get_params") and hasattr(source, "fit")


def fitted_network(model: Any) -> Network:
    """Read a linear model or a multilayer perceptron, or a pipeline of scalers and one of those."""
    *scalers, last = _steps(model)
    try:
        if not hasattr(last, "n_features_in_"):
            raise InputError("it has not been fitted")
        values = Affine.of_input(last.n_features_in_)
        for scaler in scalers:
            values = _scaled(values, scaler)
        values, classes = (
            _scores(values, last),
            tuple(map(cell_text, getattr(last, "classes_", ()))),
        )
        is_multilabel = len(values) > 1 and getattr(last, "out_activation_", "") == "logistic"
        if classes and len(values) > 1 and not is_multilabel:
            raise _many_scores(len(classes))
        # libsvm alone gives a tie to the second class.
        bits = values.through("step") if hasattr(last, "support_") else values.above_zero()
        network = bits.network()
    except InputError as error:
        raise InputError(f"the {type(last).__name__}: {error}") from None
    names = getattr((scalers or [last])[0], "feature_names_in_", ())
    classes = classes if len(classes) == 2 and len(values) == 1 else ()
    return replace(
        network, input_names=tuple(" ".join(name.split()) for name in names), classes=classes
    )


def _steps(model: Any) -> list[Any]:
    model = getattr(model, "best_estimator_", model)
    if not hasattr(model, "steps"):
        return [model]
    parts = (part for _, part in model.steps if part not in (None, "passthrough"))
    return [step for part in parts for step in _steps(part)] or [model]


def _scaled(values: Affine, scaler: Any) -> Affine:
    name, options = type(scaler).__name__, scaler.get_params()
    if name == "MinMaxScaler" and not options.get("clip"):
        return values.times(rationals(scaler.scale_)).plus(rationals(scaler.min_))
    if name not in ("StandardScaler", "RobustScaler", "MaxAbsScaler") or options.get("clip"):
        raise InputError(
            f"its pipeline has {type_name(scaler)} that does more than shift and scale; give the "
            "model alone, with the transformed points"
        )
    if options.get("with_mean") or options.get("with_centering"):
        values = values.plus(
            -rationals(scaler.mean_ if name == "StandardScaler" else scaler.center_)
        )
    return values if scaler.scale_ is None else values.over(rationals(scaler.scale_))


def _scores(values: Affine, model: Any) -> Affine:
    module = type(model).__module__
    is_linear = hasattr(model, "coef_") and hasattr(model, "intercept_")
    if module.startswith(_LINEAR_MODULES) and "_glm" not in module and is_linear:
        weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        return values.dense(np.atleast_2d(weights)).plus(rationals(model.intercept_))
    if not hasattr(model, "coefs_") or model.out_activation_ == "exp":
        raise InputError("only a linear classifier or regressor, or an MLP, can be read")
    for depth, (weights, biases) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        if depth and model.activation != "identity":
            if model.activation != "relu":
                raise InputError(f"its activation is {model.activation}; only ReLU units are exact")
            values = values.through("relu")
        values = values.dense(weights.T).plus(rationals(biases))
    return values
