"""Certificates as lists of records, so that tests can forge them."""

import copy
import gzip
import json

from hypothesis import strategies as st

from threshcap.proofs.checker import check_steps

JUNK = st.sampled_from(
    [None, True, -1, 0, 1, 2, 7, 10**9, 10**30, 0.5, "", "0", "1", "-1", "1/2", "x", [], [0], {}]
)


def load(path):
    content = path.read_bytes()
    text = gzip.decompress(content) if path.suffix == ".gz" else content
    return list(map(json.loads, text.splitlines()))


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def header(**claim):
    return {"format": "threshcap-certificate", "version": 1, "claim": claim}


def fault(records):
    """Why the checker rejects the records; None if it accepts them."""
    first, *steps = json.loads(json.dumps(records))
    return check_steps(first, steps).fault


@st.composite
def mutations(draw, records):
    """The records with one value, at any depth, replaced, removed or repeated."""
    changed = copy.deepcopy(records)
    holder, key = changed, draw(st.just(0) | st.integers(0, len(records) - 1))
    while isinstance(holder[key], dict | list) and holder[key] and draw(st.integers(0, 5)):
        holder = holder[key]
        key = draw(st.sampled_from(list(holder) if type(holder) is dict else range(len(holder))))
    action = draw(st.sampled_from(["replace", "replace", "remove", "repeat"]))
    if action == "remove" and len(changed) > 1:
        del holder[key]
    elif action == "repeat" and type(holder) is list:
        holder.insert(key, holder[key])
    else:
        holder[key] = draw(JUNK)
    return changed
