"""The checker as a program. Status: 0 valid, 1 invalid, 2 cannot be judged, 70 a bug."""

import sys

from . import Unreadable, check_file


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print("usage: python -m checker CERTIFICATE", file=sys.stderr)
        return 2
    try:
        report = check_file(arguments[0])
    except Unreadable as error:
        print(f"{arguments[0]}: {error}", file=sys.stderr)
        return 2
    except Exception as error:  # Python would exit with 1, which means invalid.
        print(f"the checker failed: {error!r}", file=sys.stderr)
        return 70
    if report.fault is not None:
        print(f"invalid: {report.fault}")
        return 1
    print(f"valid: {report.statement}")
    for lemma in report.lemmas:
        print(f"trusted lemma: {lemma}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
