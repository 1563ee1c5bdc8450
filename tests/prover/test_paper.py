"""The checks of the paper's statements."""

import csv
from dataclasses import replace

import pytest
from flint import arb

import threshcap
from support import ROOT
from threshcap import InputError, paper
from threshcap.proofs.paper import sections
from threshcap.proofs.paper.checks import Cases, DerivedOptimum, ForAll, Lab
from threshcap.proofs.paper.closed_forms import FORMS, WidthGoal
from threshcap.proofs.paper.sections import s04_05_maps_and_upper_bounds as maps
from threshcap.proofs.paper.statement import Statement, checked, cited, proved, refuted
from threshcap.text.paper_report import errata_page

TRIVIAL = {"§1.3b", "after 4.4", "5.2", "(9.1)", "13.1"}
FALSE_AS_PRINTED = TRIVIAL | {
    *("§1.3a", "2.5(3)", "2.7", "2.8", "10.5", "11.1", "11.3", "12.1", "12.2", "§13.5a")
}
STRENGTH = ["refuted", "unknown", "open", "cited", "checked", "proved"]


@pytest.fixture(scope="module")
def whole():
    return paper()


@pytest.fixture
def only(monkeypatch):
    """Make these parts the paper's one statement."""
    return lambda *parts: monkeypatch.setattr(
        sections, "STATEMENTS", (Statement("1.1", "a claim", *parts),)
    )


def having(result, *statuses):
    return {statement.id for statement in result.statements if statement.status in statuses}


def test_every_check_ends_as_recorded(whole):
    assert (whole.verdict, whole.reason) == ("yes", None)
    assert len({statement.id for statement in whole.statements}) == len(whole.statements)
    assert having(whole, "refuted") == FALSE_AS_PRINTED
    limits = {"2.11", "2.12", "(3.1)", "3.4", "8.4", "11.4", "13.2", "§13.4b", "§13.5b", "§13.5c"}
    assert having(whole, "cited") == limits | {"§12 prose"}
    assert having(whole, "open") == {"§13", "§13.1", "§13.2", "§13.4c"}
    algebra = {"9.2", "footnote 3", "11.2", "11.5", "11.6", "11.7", *(f"App. {x}" for x in "abcde")}
    assert algebra <= having(whole, "proved")
    others = {"3.1", "3.3", "§3.2d", "7.1", "after 8.1", "§11.2", "11.8", "§12 example"}
    assert others <= having(whole, "checked")


def test_no_status_is_stronger_than_a_premise(whole):
    statuses = {statement.id: statement.status for statement in whole.statements}
    for statement in whole.statements:
        for part in statement.parts:
            for name, status in part.premises:
                assert status == statuses[name] != "refuted"
                assert STRENGTH.index(part.status) <= STRENGTH.index(status)
            if part.role == "claim":
                assert STRENGTH.index(statement.status) <= STRENGTH.index(part.status)


@pytest.mark.parametrize(
    ("premise", "status"),
    [
        (proved("algebra", ForAll("x^2 >= 0")), "proved"),
        (checked("cases", Cases(lambda lab, n: (n, ">", 0), n=[1])), "checked"),
        (cited("a limit", "by others"), "cited"),
        (refuted("false", ForAll("x > 0")), "open"),
    ],
)
def test_a_premise_caps_the_status_through_any_chain(monkeypatch, premise, status):
    rows = [Statement("1.1", "the premise", premise)]
    for name in "1.2", "1.3":
        rows.append(Statement(name, "more", proved("x", ForAll("1 > 0"), given=(rows[-1].id,))))
    monkeypatch.setattr(sections, "STATEMENTS", rows)
    (last,) = paper("1.3").statements
    assert (last.status, last.parts[0].own_status, last.as_recorded) == (status, "proved", True)


def test_a_failed_premise_withdraws_what_rests_on_it(monkeypatch):
    monkeypatch.setattr(Lab, "regions", lambda *given, **more: 0)
    result = paper("5.3")
    assert (result.verdict, result.statements[0].status) == ("no", "open")


def test_what_rests_on_theorem_3_1_states_its_hypothesis(whole):
    assert threshcap.count("2-1000").bits > 3800 > 4 == threshcap.count("2-1000-1").bits
    resting = [s for s in whole.statements if any("3.1" in dict(p.premises) for p in s.parts)]
    assert {"3.2", "3.3", "§3.2b", "§3.2c", "11.8"} <= {statement.id for statement in resting}
    assert all("> 18 log" in statement.claim for statement in resting)


def test_trivial_failures_stand_apart(whole):
    assert {s.id for s in whole.statements if s.erratum and s.erratum.only_at} == TRIVIAL
    rows = {row.split("  ")[0]: row for row in str(whole).splitlines()}
    assert all("only at" in rows[name] for name in TRIVIAL)
    assert "Errors: 2.5(3), 11.1, 11.3" in rows


def test_what_is_refuted_has_a_counterexample_and_a_correction(whole):
    for statement in whole.statements:
        if statement.status == "refuted":
            assert any(part.counterexample for part in statement.parts)
            fixes = {part.status for part in statement.parts if part.role == "correction"}
            assert fixes & {"proved", "checked"}


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("§1.3a", "2 <= 1.60"),
        ("4.2", "309 of 416"),
        ("(5.1)", "344 > 128"),
        ("9.1", "20 <= 11/2"),
        ("§10.4", "81 = 256"),
        ("10.5", "14 >= 16"),
        ("11.9", "104 = 104"),
        ("12.2", "772 <= 13.8"),
    ],
)
def test_the_figures_of_the_errata(whole, name, figures):
    (statement,) = (statement for statement in whole.statements if statement.id == name)
    assert any(figures in line for part in statement.parts for line in part.evidence)


def test_the_table_has_a_row_for_each(whole):
    rows = str(whole).splitlines()[1:]
    for statement, row in zip(whole.statements, rows, strict=False):
        assert row.removeprefix(statement.id).split()[0] == statement.status
    assert "journal version" in " ".join(str(whole).split())


def test_the_page_of_errata_is_current(whole):
    page = ROOT / "docs" / "results" / "errata.md"
    assert page.read_text(encoding="utf-8") == errata_page(whole.statements)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("§1.3c", "16", "17"), ("11.5", "4*sum", "5*sum"), ("6.5", "/8", "/7")]
)
def test_a_changed_constant_fails(cli, only, name, old, new):
    part = sections.select([name])[0].parts[0]
    checks = tuple(replace(check, claim=check.claim.replace(old, new)) for check in part.checks)
    only(replace(part, checks=checks, given=()))
    run = cli("paper", "--json")
    (statement,) = run.json["statements"]
    assert (run.status, statement["status"], statement["as_recorded"]) == (1, "refuted", False)
    assert "NOT AS RECORDED" in cli("paper").out


def test_every_closed_form_is_derived():
    checks = [check for s in sections.STATEMENTS for part in s.parts for check in part.checks]
    assert {check.goal for check in checks if isinstance(check, DerivedOptimum)} == FORMS.keys()


@pytest.mark.parametrize("change", [{"text": "n1*N^2 / 5"}, {"when": "n1 <= 2*N/3"}])
def test_a_wrong_closed_form_fails(monkeypatch, only, change):
    goal = WidthGoal(minimize=False, counts_nodes=True, has_inputs=True)
    monkeypatch.setitem(FORMS, goal, (FORMS[goal][0]._replace(**change),))
    only(proved("a maximum", DerivedOptimum(goal, depth=3)))
    assert having(paper(), "refuted") == {"1.1"}


@pytest.mark.parametrize("claim", ["x^2 + 1 >= 2*x", "(x + 1)^2 = x^2 + 2*x + 1"])
def test_a_proof_shows_the_second_opinion(only, claim):
    only(proved("algebra", ForAll(claim)))
    assert "sympy confirms" in str(paper("1.1"))


def test_a_wrong_count_fails(monkeypatch):
    count = Lab.count
    monkeypatch.setattr(Lab, "count", lambda *given, **more: count(*given, **more) - 1)
    assert paper("2.10", "2.5(5)").reason == "not as recorded: 2.10, 2.5(5)"


def test_a_wrong_gadget_fails(monkeypatch):
    build = maps.equality

    def flipped(bits):
        return replace(build(bits), network=build([1 - bit for bit in bits]).network)

    monkeypatch.setattr(maps, "equality", flipped)
    assert having(paper("4.1"), "refuted") == {"4.1"}


@pytest.mark.parametrize(
    ("part", "status", "verdict"),
    [
        (refuted("an erratum that is none", ForAll("x^2 >= 0")), "proved", "no"),
        (refuted("a wrong contrary", ForAll("x > 0", is_contrary=True)), "open", "no"),
        (proved("cases are no proof", Cases(lambda lab, n: (n, ">", 0), n=[1])), "checked", "no"),
        (
            checked("a tie", Cases(lambda lab, n: (arb(n).sqrt() ** 2, "<=", n), n=[2])),
            "unknown",
            "unknown",
        ),
    ],
)
def test_the_status_comes_from_the_run(only, part, status, verdict):
    only(part)
    result = paper()
    assert (result.statements[0].status, result.verdict) == (status, verdict)


def test_every_id_names_itself():
    for statement in sections.STATEMENTS:
        assert sections.select([statement.id]) == [statement]
        assert sections.select(statement.id.split()) == [statement]


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        (["2.5"], [f"2.5({k})" for k in range(1, 7)]),
        (["1.3b", "§1.3b", "Lemma", "11.3"], ["§1.3b", "11.3"]),
        (["3.1,(3.1)", "10.4", "s10.4"], ["3.1", "(3.1)", "10.4", "§10.4"]),
        (["app.a", "Appendix", "B", "after", "4.4"], ["App. a", "App. b", "after 4.4"]),
        (["App.", "7"], ["App. a", "App. b", "App. c", "App. d", "App. e", "7.1", "7.2", "7.3"]),
        (["§11.2", "11.2", "(9.1)", "Footnote", "3"], ["§11.2", "11.2", "(9.1)", "footnote 3"]),
        (["3.2", "2.10"], ["3.2", "2.10"]),
    ],
)
def test_ids_as_typed(words, ids):
    assert [statement.id for statement in sections.select(words)] == ids


def test_a_section_has_its_footnote():
    assert "footnote 3" in [statement.id for statement in sections.select(["10"])]
    assert "footnote 3" not in [statement.id for statement in sections.select(["3"])]


def test_bad_ids(cli):
    assert "11.3" in cli("paper", "11.33").refusal
    for word in "", "2.1", ".*", "2.5(7)", "x" * 10_000:
        assert "no statement is called" in cli("paper", word).refusal
    with pytest.raises(InputError, match="as text"):
        threshcap.paper(2.10)


def test_one_statement_in_full(cli):
    run = cli("paper", "11.3")
    assert run.status == 0
    assert all(text in run.out for text in ("N = 3", "Correction (proved)", "4/27", "July 4"))


def test_export(cli, tmp_path):
    for name in "t.md", "t.tex", "t.csv":
        assert cli("paper", "11.3", "--export", name).status == 0
    assert "| 11.3 | refuted |" in (tmp_path / "t.md").read_text()
    assert "11.3 & refuted &" in (tmp_path / "t.tex").read_text()
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows[1][:2] == ["11.3", "refuted"]
    assert "journal" in rows[-1][-1]
    assert "must end in" in cli("paper", "--export", "t.pdf").refusal


def test_time_limit(cli):
    run = cli("paper", "--time-limit", 0, "--json")
    assert (run.status, run.json["basis"]) == (3, None)
    assert {row["status"] for row in run.json["statements"]} == {"unknown", "cited", "open"}
    assert cli("paper", "2.10", "1.3c", "--time-limit", 600).status == 0
    assert "--time-limit" in cli("paper", "--time-limit", -1).refusal
