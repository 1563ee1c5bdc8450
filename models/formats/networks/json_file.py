"""The JSON form of a network, which docs/guide/networks.md specifies."""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from math import lcm
from typing import Any

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture, check_connections
from threshcap.models.base.errors import InputError, plural, quoted, type_name
from threshcap.models.base.numbers import parse_ratio
from threshcap.models.base.python_values import is_integer
from threshcap.models.network import Network
from threshcap.models.units import GATES, PLAIN, Unit, UnitKind, UnitSpec

__all__ = ["MAX_BYTES", "network_from_json", "network_text", "parse_json"]

FORMAT, VERSION = "threshcap-network", 1
MAX_BYTES = 2**27
MAX_DIGITS = 200_000

_INTEGER = re.compile(r"-?[0-9]+")
_RATIO = re.compile(r"(-?[0-9]+)/([1-9][0-9]*)")
_PART = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_UNIT_KEYS = {"weights", "bias", "part"}
_LAYERED_KEYS = {"layers", "unit", "hidden", "readout"}


def network_text(network: Network) -> str:
    """Return the text of a saved network, without the names of its inputs and outputs."""
    text = json.dumps({"format": FORMAT, "version": VERSION, **network.to_json()}) + "\n"
    _check_length(text)  # What is saved must open again.
    return text


def parse_json(content: bytes) -> Any:
    """Parse JSON strictly: no key twice, integers of any permitted length, and floats as text."""
    _check_length(content)
    try:
        return json.loads(
            content, object_pairs_hook=_without_repeats, parse_int=_long_integer, parse_float=str
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON") from None
    except UnicodeDecodeError:
        raise InputError("not JSON text") from None
    except RecursionError:
        raise InputError("nested too deeply to be a network") from None


def network_from_json(document: Any) -> Network:
    """Check and read a saved network, or the one in an answer of `--json`."""
    if isinstance(document, Mapping) and "network" in document:
        document = document["network"]
        _require(document is not None, "this answer holds no network")
    _require(isinstance(document, Mapping), "a network is a JSON object")
    if "format" in document or "version" in document:
        _require(document.get("format") == FORMAT, f'"format" must be "{FORMAT}"')
        version = document.get("version")
        _require(type(version) is int and version >= 1, '"version" must be a positive integer')
        _require(version <= VERSION, "saved in a newer version of the format; upgrade threshcap")
    _require("layers" in document or "units" in document, 'a network has "layers" or "units"')
    keys = _LAYERED_KEYS if "layers" in document else {"inputs", "units", "outputs"}
    _record(document, "the network", {"format", "version", "is_strict", *keys})
    is_strict = document.get("is_strict", False)
    _require(type(is_strict) is bool, '"is_strict" must be true or false')
    architecture, records = (_layered if "layers" in document else _general)(document)
    units: list[Unit] = []
    factors: dict[int, int] = {}  # By how much each ReLU unit was scaled up.
    pairs = zip(records.items(), architecture.units, strict=True)
    for node, ((where, record), spec) in enumerate(pairs, architecture.inputs):
        unit, factor = _unit(record, spec, where, factors)
        units.append(unit)
        if architecture.has_relu and factor > 1:
            factors[node] = factor
    for node, *others in architecture.weight_groups:
        shared = {units[other - architecture.inputs] for other in (node, *others)}
        _require(len(shared) == 1, f"the units that share with node {node} have other weights")
    parts = tuple(record.get("part", "") for record in records.values())
    return Network(
        architecture, tuple(units), parts=parts if any(parts) else (), is_strict=is_strict
    )


def _layered(document: Mapping[str, Any]) -> tuple[Architecture, dict[str, Any]]:
    """Return the short form's architecture, and each unit's record by a name for its place."""
    layers = _list(document["layers"], '"layers"')
    widths = [len(_list(layer, f"layer {number}")) for number, layer in enumerate(layers, 1)]
    first = _record(layers[0][0], "layer 1, unit 1", _UNIT_KEYS)
    kind = _kind(
        _record(document.get("unit", {}), '"unit"', {*UnitKind.FIELDS} - {"gate"}), '"unit"'
    )
    size = len(_list(first.get("weights"), 'layer 1, unit 1: "weights"'))
    widths.insert(0, bisect_left(range(size), size, key=kind.weight_count))
    has_relu = "hidden" in document
    is_relu = document.get("hidden") == "relu" and len(layers) > 1 and kind == PLAIN
    _require(is_relu or not has_relu, '"hidden" may only be "relu", for plain hidden layers')
    check_connections(0, widths)
    records = {}
    for number, layer in enumerate(layers, 1):
        for place, record in enumerate(layer, 1):
            where = f"layer {number}, unit {place}"
            records[where] = _record(record, where, _UNIT_KEYS)
    architecture = replace(Architecture.layered(widths, kind), has_relu=has_relu)
    if "readout" in document:
        is_gate = document["readout"] in GATES and not has_relu
        _require(is_gate, '"readout" is "and", "or" or "majority", of threshold units')
        architecture = architecture.with_readout(document["readout"])
    return architecture, records


def _general(document: Mapping[str, Any]) -> tuple[Architecture, dict[str, Any]]:
    """Return the general form's architecture, and each unit's record by a name for its place."""
    inputs = document.get("inputs")
    is_count = type(inputs) is int and 1 <= inputs <= MAX_CONNECTIONS
    _require(is_count, f'"inputs" must be an integer from 1 to {MAX_CONNECTIONS:,}')
    assert isinstance(inputs, int)
    specs: list[UnitSpec] = []
    records, connections = {}, 0
    for node, record in enumerate(_list(document["units"], '"units"'), inputs):
        where = f"node {node}"
        records[where] = _record(
            record, where, {"sources", "shares", *_UNIT_KEYS, *UnitKind.FIELDS}
        )
        sources = _nodes(record.get("sources"), f'{where}: "sources"', range(node))
        _require(all(a < b for a, b in pairwise(sources)), f'{where}: "sources" must increase')
        connections += len(sources)
        check_connections(connections)
        shares = record.get("shares")
        is_earlier = type(shares) is int and inputs <= shares < node
        is_first = is_earlier and specs[shares - inputs].shares is None
        _require(shares is None or is_first, f'{where}: "shares" must be the first of its group')
        specs.append(UnitSpec(sources, _kind(record, where), shares))
    outputs = _nodes(document.get("outputs"), '"outputs"', range(inputs, inputs + len(specs)))
    _require(len(set(outputs)) == len(outputs), '"outputs" lists a node twice')
    return Architecture.listed(inputs, specs, outputs), records


def _kind(record: Mapping[str, Any], where: str) -> UnitKind:
    try:
        return PLAIN.updated(record)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _unit(
    record: Mapping[str, Any], spec: UnitSpec, where: str, factors: Mapping[int, int]
) -> tuple[Unit, int]:
    """Return a unit with integer weights, and the factor by which it was scaled up for that."""
    kind = spec.kind
    listed = _list(record.get("weights"), f'{where}: "weights"')
    wanted = kind.weight_count(len(spec.sources))
    _require(len(listed) == wanted, f"{where} needs {plural(wanted, 'weight')}, not {len(listed)}")
    _require("bias" in record, f'{where} has no "bias"')
    weights, bias = [_number(value, where) for value in listed], _number(record["bias"], where)
    if factors:
        weights = [
            Fraction(w, factors.get(k, 1)) for w, k in zip(weights, spec.sources, strict=True)
        ]
    factor = 1
    for denominator in {weight.denominator for weight in weights}:
        factor = lcm(factor, denominator)
        _require(factor.bit_length() < 3 * MAX_DIGITS, f"{where} has too long a denominator")
    bias *= factor
    whole = tuple(weight.numerator * (factor // weight.denominator) for weight in weights)
    unit = Unit(whole, bias.numerator if bias.denominator == 1 else bias)
    _require(kind.has_bias or bias == 0, f'{where} has "has_bias" false, so its bias must be 0')
    is_allowed = kind.allows(whole) and (factor == 1 or kind.values is None)
    _require(is_allowed, f"{where} has a weight that is not {kind.restriction}")
    _require(kind.admits(unit), f"{where} does not have {kind}")
    part = record.get("part", "unit")
    is_name = isinstance(part, str) and _PART.fullmatch(part)
    _require(is_name, f'{where}: "part" must be a short word in lower case')
    return unit, factor


def _number(value: Any, where: str) -> int | Fraction:
    """Read a number exactly. A Python float counts as the text that JSON would hold."""
    if is_integer(value):
        return int(value)
    text = str(value) if isinstance(value, str | float | np.floating | Decimal | Fraction) else ""
    if _INTEGER.fullmatch(text):
        return _long_integer(text)
    if ratio := _RATIO.fullmatch(text):
        return Fraction(*map(_long_integer, ratio.groups()))
    try:
        return Fraction(*parse_ratio(text))
    except InputError as error:
        problem = error if text else f"{type_name(value)} is not a number"
        raise InputError(f"{where}: {problem}") from None


def _long_integer(text: str) -> int:
    if len(text) < 600:
        return int(text)
    _require(len(text) <= MAX_DIGITS, f"a number is past the limit of {MAX_DIGITS:,} digits")
    return int(Decimal(text))  # int() refuses very long strings.


def _nodes(value: Any, what: str, allowed: range) -> tuple[int, ...]:
    are_nodes = all(type(node) is int and node in allowed for node in _list(value, what))
    _require(are_nodes, f"{what} must be node numbers from {allowed[0]} to {allowed[-1]}")
    return tuple(value)


def _list(value: Any, what: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or not value:
        raise InputError(f"{what} must be a list that is not empty")
    return value


def _record(value: Any, what: str, known_keys: set[str]) -> Mapping[str, Any]:
    """Require an object with only known keys, since another might change the function."""
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be an object")
    if unknown := value.keys() - known_keys:
        raise InputError(f"{what} has the unknown key {min(map(quoted, unknown))}")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    _require(len(record) == len(pairs), "an object has the same key twice")
    return record


def _check_length(content: str | bytes) -> None:
    _require(len(content) <= MAX_BYTES, f"past the limit of {MAX_BYTES >> 20} MiB for a network")


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(fault)
