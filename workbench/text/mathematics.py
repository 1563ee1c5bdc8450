"""Claims and expressions as LaTeX mathematics, in the order and form in which they were written."""

import re
import unicodedata

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.syntax import (
    Comparison,
    Formula,
    Tree,
    parse_expression,
    parse_formulas,
)

__all__ = ["formula_latex", "greek_command"]

_RELATIONS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_SMALL_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_GREEK = {name: rf"\{name}" for name in f"{_SMALL_GREEK} {_CAPITAL_GREEK}".split()}
_OPERATORS = {"log2": r"\log_2", "log10": r"\log_{10}"}
_FENCES = {
    "abs": (r"\lvert ", r"\rvert "),
    "ceil": (r"\lceil ", r"\rceil "),
    "floor": (r"\lfloor ", r"\rfloor "),
}
# TeX cannot break a line inside a fraction, or between brackets that grow.
_MAX_UNBROKEN = 150


def formula_latex(text: str) -> str | None:
    r"""Comparisons or an expression for math mode, or None if the text is neither.

    >>> print(formula_latex("0 < sqrt(x[i])/2 <= eta^(n + 1)"))
    0 < \frac{\sqrt{x_{i}}}{2} \le \eta^{n + 1}
    """
    if text in ("inf", "-inf"):
        return text.replace("inf", r"\infty")
    try:
        if re.search("[<>=≤≥≠]", text):
            return _conjunction(parse_formulas(text))
        return _expression(parse_expression(text))
    except (Invalid, Unreadable):
        return None


def greek_command(letter: str) -> str | None:
    """The command for a Greek letter, if TeX has one."""
    words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] != ["GREEK"] or len(words) != 4:
        return None
    return _GREEK.get(words[3].lower() if words[1] == "SMALL" else words[3].title())


def _conjunction(formulas: list[Formula]) -> str:
    if not any(own.alternatives[1:] for own in formulas):
        return _chains([part for own in formulas for part in own.comparisons], r",\ ")
    texts = [
        r"\ \text{or}\ ".join(_chains(list(case), r"\ \text{and}\ ") for case in own.alternatives)
        for own in formulas
    ]
    return r",\ ".join(
        f"({text})" if own.alternatives[1:] and formulas[1:] else text
        for text, own in zip(texts, formulas, strict=True)
    )


def _chains(comparisons: list[Comparison], joint: str) -> str:
    """Join a < b and b < c into a < b < c."""
    parts = []
    for previous, own in zip([None, *comparisons], comparisons, strict=False):
        is_alike = previous and previous.relation[0] == own.relation[0] != "!"
        is_chained = previous and is_alike and previous.right == own.left
        if not is_chained:
            parts.append(joint * bool(previous) + _expression(own.left))
        parts.append(f" {_RELATIONS.get(own.relation, own.relation)} {_expression(own.right)}")
    return "".join(parts)


def _name(name: str) -> str:
    """A Greek name becomes its letter, and digits or what follows an underscore a subscript."""
    match = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))", name)
    if match:
        return f"{_name(match[1])}_{{{_name(match[2] or match[3])}}}"
    if name in _GREEK and name != "pi":  # The variable pi must not pass for the constant.
        return _GREEK[name]
    if name.isascii() and (name.isdigit() or (len(name) == 1 and name != "_")):
        return name
    if len(name) == 1 and name != "π" and (command := greek_command(name)):
        return command
    letters = (c if c.isascii() else f"u{ord(c):04X}" for c in name)
    return rf"\mathit{{{''.join(letters)}}}".replace("_", r"\_")


def _bare(tree: Tree) -> Tree:
    """The tree without the parentheses around it."""
    return _bare(tree.parts[0]) if tree.head == "+" and len(tree.parts) == 1 else tree


def _fenced(text: str, left: str = "(", right: str = ")") -> str:
    is_tall = re.search(r"\\(frac|sum|binom)", text) and len(text) <= _MAX_UNBROKEN
    return rf"\left{left}{text}\right{right}" if is_tall else f"{left}{text}{right}"


def _operand(tree: Tree, loose: tuple[str, ...]) -> str:
    """The expression, in parentheses if its head is one of `loose`."""
    return _fenced(_expression(tree)) if _bare(tree).head in loose else _expression(tree)


def _atom(tree: Tree) -> str:
    """The base of a power, or the argument of a factorial."""
    tree = _bare(tree)
    is_whole = tree.head in ("name", "entry", "pi", "binomial", *_FENCES) or tree.text.isdigit()
    return _expression(tree) if is_whole else _fenced(_expression(tree))


def _expression(tree: Tree) -> str:
    tree = _bare(tree)
    parts = tree.parts
    match tree.head:
        case "number":
            mantissa, _, exponent = tree.text.lower().partition("e")
            return rf"{mantissa} \cdot 10^{{{exponent}}}" if exponent else mantissa
        case "name":
            return _name(tree.text)
        case "entry":
            name = _name(parts[0].text)
            return f"{f'({name})' if '_' in name else name}_{{{_expression(parts[1])}}}"
        case "+":
            terms = (_operand(part, ("+",)) for part in parts)
            return " + ".join(terms).replace("+ -", "- ")
        case "negate":
            inner = _operand(parts[0], ("+",))
            return f"-{_fenced(inner) if inner.startswith('-') else inner}"
        case "*":
            return _quotient(parts)
        case "^":
            return f"{_atom(parts[0])}^{{{_expression(parts[1])}}}"
        case "sum":
            index, low, high = map(_expression, parts[1:])
            return rf"\sum_{{{index}={low}}}^{{{high}}} {_operand(parts[0], ('+', 'negate'))}"
        case "factorial":
            return f"{_atom(parts[0])}!"
    return _function(tree.head, list(map(_expression, parts)))


def _function(name: str, arguments: list[str]) -> str:
    if name in _FENCES:
        return _fenced(arguments[0], *_FENCES[name])
    match name, *arguments:
        case ["pi"]:
            return r"\pi"
        case ["sqrt", argument]:
            return rf"\sqrt{{{argument}}}"
        case ["binomial", top, bottom]:
            return rf"\binom{{{top}}}{{{bottom}}}"
        case ["exp", argument] if len(argument) < 20 and "frac" not in argument:
            return r"\mathrm{e}" + f"^{{{argument}}}" * (argument != "1")
        case ["log", argument, base]:
            return rf"\log_{{{base}}}{_fenced(argument)}"
    return _OPERATORS.get(name, rf"\{name}") + _fenced(", ".join(arguments))


def _quotient(parts: tuple[Tree, ...]) -> str:
    if parts[0].head == "negate":
        rest = _quotient((parts[0].parts[0], *parts[1:]))
        return f"-{_fenced(rest) if rest.startswith('-') else rest}"
    above = [part for part in parts if part.head != "invert"]
    below = [part.parts[0] for part in parts if part.head == "invert"]
    if not below:
        return _product(above)
    if above[0].text == "1" and above[1:]:  # 1/2*x is x/2.
        del above[0]
    top, bottom = (_product(own) if own[1:] else _expression(own[0]) for own in (above, below))
    if max(len(top), len(bottom)) > _MAX_UNBROKEN:
        return f"({top})/({bottom})"
    return rf"\frac{{{top}}}{{{bottom}}}"


def _product(factors: list[Tree]) -> str:
    text = ""
    for place, factor in enumerate(factors, 1):
        own = _operand(factor, ("+", "negate"))
        if own.startswith("-") or (r"\sum" in own[:5] and place < len(factors)):
            own = _fenced(own)
        is_ambiguous = own[0] in "0123456789." or own.startswith(r"\frac")
        text += (r" \cdot " if is_ambiguous else r"\,") * bool(text) + own
    return text
