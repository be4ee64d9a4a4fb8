"""How the page and the digest write their figures."""

from datetime import date


def percent(part: float, whole: float = 1) -> str:
    """Issues are small, so a share under 10% has a decimal. Never 0% of some, nor 100% of nearly all."""
    share = 100 * part / whole if whole else 0
    if 0 < share < 0.05:
        return "<0.1%"
    if 0 < share < 9.95:
        return f"{share:.1f}%"
    return ">99%" if 99.5 <= share < 100 else f"{share:.0f}%"


def reviews(count: int) -> str:
    return f"{count:,} review{'' if count == 1 else 's'}"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"
