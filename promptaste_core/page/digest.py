"""A report in a few lines of Markdown, to paste into chat or mail."""

from collections.abc import Iterable, Iterator

from promptaste import markdown
from promptaste.analysis.analysis import Analysis, Problem
from promptaste.analysis.findings import COMPLAINT, UNASSIGNED, Subject
from promptaste.analysis.history import Change, Since
from promptaste.analysis.rankings import best_quotes
from promptaste.page import outline
from promptaste.page.figures import day, percent, reviews

SIGNATURE = "Made by PromptASTE"
TOP, OTHERS = 5, 3


def digest(analysis: Analysis) -> str:
    blocks = [f"# {_text(analysis.title)}", _overview(analysis), *map(_text, analysis.notices)]
    if analysis.since:
        blocks += _section(f"Since {day(analysis.since.day)}", _changes(analysis, analysis.since))
    if analysis.leaders:
        first = list(dict.fromkeys(problem.subject for problem in [*analysis.faults[:TOP], *analysis.leaders]))
        blocks += _section("Fix first", [_fault(analysis, p) for p in analysis.faults if p.subject in first], "1.")
    else:
        blocks.append(outline.why_none_leads(analysis))
    blocks += _section("Serious", [_counted(analysis, problem.subject) for problem in analysis.serious])
    blocks += _section("Asked for", [_counted(analysis, problem.subject) for problem in analysis.requests[:OTHERS]])
    blocks += _section("Keep", [_counted(analysis, subject) for subject in analysis.strengths[:OTHERS]])
    blocks.append(f"{SIGNATURE} from {_text(analysis.source)}. A model read the reviews, and misses some complaints.")
    return "\n\n".join(blocks) + "\n"


def _text(value: str) -> str:
    """A chat would make a link of an address, and call everyone for an at sign. A word joiner stops both."""
    return markdown.escape(value).replace("@", "@\u2060").replace("://", ":\u2060//").replace("www.", "www\u2060.")


def _section(heading: str, items: Iterable[str], bullet: str = "-") -> list[str]:
    lines = "\n".join(f"{bullet} {item}" for item in items)
    return [f"## {heading}", lines] if lines else []


def _overview(analysis: Analysis) -> str:
    index, total = analysis.index, len(analysis.reviews)
    span = " from " + " to ".join(map(day, analysis.span)) if analysis.span else ""
    text = f"{reviews(total)}{span}, of which {percent(index.count(COMPLAINT), total)} complain."
    if analysis.issues:
        text += f" {percent(outline.share_of_complaints(analysis, UNASSIGNED))} of the complaints fit no issue."
    return text


def _name(analysis: Analysis, issue: str) -> str:
    return f"**{_text(outline.name(analysis, Subject(issue=issue)))}**"


def _counted(analysis: Analysis, subject: Subject) -> str:
    count = analysis.index.count(subject)
    return f"{_name(analysis, subject.issue)}: {reviews(count)} ({percent(count, len(analysis.reviews))})."


def _fault(analysis: Analysis, problem: Problem) -> str:
    parts = [_counted(analysis, problem.subject)]
    if problem.cost and problem.cost.clear:
        together = f", together with {_text(others)}" if (others := outline.sharing(analysis, problem)) else ""
        parts.append(f"They rate {problem.cost.drop:.1f} lower{together}.")
    if flag := outline.worst_group(analysis, problem.subject):
        parts.append(f"Worst in {_text(flag.grouping.titles[flag.first])} ({percent(*flag.share)}).")
    if flag := outline.change(analysis, problem.subject):
        when = "in" if flag.kind == "peaked" else "from"
        parts.append(f"It {flag.kind} {when} {flag.grouping.titles[flag.first]}.")
    parts += [f"\u201c{_text(m.quote)}\u201d" for m in best_quotes(analysis.index.mentions[problem.subject], 1)]
    return " ".join(parts)


def _changes(analysis: Analysis, since: Since) -> Iterator[str]:
    for word, changes in (("New", since.new), ("Rising", since.rising), ("Gone", since.gone)):
        yield from (f"{word}: {_moved(analysis, change)}" for change in changes)
    if not (since.new or since.rising or since.gone):
        yield f"In the {reviews(since.reviews)} since, no issue is new, rising beyond chance, or gone."
    if since.unnoticed:
        yield f"Listed for the first time, though earlier reviews raise them too: {since.unnoticed} more."


def _moved(analysis: Analysis, change: Change) -> str:
    now = f"{change.since.reviews:,} of {reviews(change.since.of_reviews)} ({percent(*change.since)})"
    return f"{_name(analysis, change.issue)}: {now}, against {percent(*change.before)} before."
