"""A study's report in words, tables and files: the same for the page and the command."""

from sketchcbr.errors import StudyError
from sketchcbr.study.analysis import Report
from sketchcbr.study.typeset import Table, latex, number, p_value, plain, span
from sketchcbr.wording import counted

NO_VOTES = "There are no votes yet."
_AS_PUBLISHED = (
    "The t-tests of Jin et al., and the binomial test: only for comparing with their paper, not valid for a claim. "
    "The two-sample and binomial tests take a voter's answers as independent, and find differences that are not there."
)


def headline(report: Report) -> str:
    counts = [counted(report["votes"], "vote"), counted(report["voters"], "voter")]
    if report["completed"] is not None:
        counts.append(counted(report["completed"], "completed questionnaire"))
    return f"{report['study'] or 'Votes'}: {', '.join(counts)}"


def views(report: Report) -> dict[str, Report]:
    """Return the results of all voters and, if some are flagged, of the rest."""
    found = {f"all {counted(report['voters'], 'voter')}": report}
    if (rest := report["without_flagged"]) and rest["votes"]:
        found[f"without the {len(report['flagged'])} flagged"] = rest
    return found


def remarks(report: Report) -> list[str]:
    notes, rest = report["notes"], report["without_flagged"]
    if rest and not rest["votes"]:
        return [*notes, "Every voter is flagged, so there are no results without them."]
    return notes + [f"Without the flagged voters: {note}" for note in (rest or report)["notes"] if note not in notes]


def results(report: Report) -> list[Table]:
    """Return the tables that a paper needs."""
    tables = []
    for whose, own in views(report).items():
        pairs = [
            [pair["a"], pair["b"], f"{pair['a_votes']} : {pair['b_votes']}", str(pair["ties"]), *_share(pair)]
            + [p_value(pair["p_holm"])] * (len(own["pairs"]) > 1)
            for pair in own["pairs"]
        ]
        header = ["A", "B", "A : B", "Ties", "Share of A", "95% interval", "p", "p (Holm)"][: len(pairs[0])]
        caption = f"Preferences, {whose}. Intervals and p, of the exact sign-flip test, count by voter."
        tables.append(Table(caption, header, pairs, 2))
        ranks = [[row["method"], f"{row['strength']:+z.2f}", span(row["interval"], "+z.2f")] for row in own["ranking"]]
        caption = f"Bradley-Terry ranking, {whose}. Intervals count by voter."
        tables.append(Table(caption, ["Method", "Log-strength", "95% interval"], ranks))
    return tables


def checks(report: Report) -> list[Table]:
    """Return the tables on the voters, and the tests that are kept apart."""
    sides = [[whose.capitalize(), *_share(own["left_bias"])] for whose, own in views(report).items()]
    flagged = [[row["voter"], row["participant"], ", ".join(row["flags"])] for row in report["flagged"]]
    tests = [
        [pair["a"], pair["b"], *(p_value(pair[f"{test}_p"]) for test in ("one_sample_t", "two_sample_t", "binomial"))]
        for pair in report["pairs"]
    ]
    tables = [
        Table("Flagged voters.", ["Voter", "Participant", "Why"], flagged, 3),
        Table("Bias towards the left side.", ["Voters", "Share of left", "95% interval", "p"], sides),
        Table(_AS_PUBLISHED, ["A", "B", "One-sample t", "Two-sample t", "Binomial"], tests, 2),
    ]
    return [table for table in tables if table.rows]


def _share(found: Report) -> list[str]:
    return [number(found["share"], ".1%"), span(found["interval"], ".1%"), p_value(found["p"])]


def describe(report: Report, by_question: bool = False) -> str:
    """Return a report as plain text."""
    if not report["votes"]:
        return NO_VOTES
    tables = results(report) + checks(report)
    if by_question:
        rows = [
            [*map(str, (q["question"], q["a"], q["b"], q["a_votes"], q["b_votes"], q["ties"]))]
            for q in report["questions"]
        ]
        tables.append(Table("Votes by question.", ["Question", "A", "B", "For A", "For B", "Ties"], rows, 3))
    return "\n\n".join(["\n".join([headline(report), *remarks(report)]), *map(plain, tables)])


def paper_files(report: Report, name: str) -> dict[str, bytes]:
    """Return each chart as PDF and PNG, and the tables as LaTeX, by file name."""
    from sketchcbr.study import charts  # matplotlib is slow to import.

    if not report["votes"]:
        raise StudyError("There are no votes yet, so there is nothing to draw.")
    figures = charts.of_study(views(report))
    files = {f"{name}-{what}.{kind}": charts.rendered(figures[what], kind) for what in figures for kind in charts.KINDS}
    notes = "".join(f"% {line}\n" for line in "\n".join([headline(report), *remarks(report)]).splitlines())
    return files | {f"{name}-tables.tex": (notes + latex(results(report))).encode()}
