"""Names and numbers as text. Labels from a reader's files stay plain wherever shown."""

import re
from decimal import Decimal

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain(text: object) -> str:
    """``text`` on one line, with everything that Markdown, HTML or TeX would act on escaped."""
    return re.sub(r"([\\`*_{}\[\]<>#+!|$&~:@=^-])", r"\\\1", " ".join(str(text).split()))


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 seed" and "3 seeds"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """Four significant digits, or a whole number where that is shorter to read."""
    return typeset(value, ",.0f" if 1000 <= abs(value) < 1e6 else ".4g")


def typeset(value: float | Decimal, style: str) -> str:
    """``format(value, style)`` with a true minus sign, and 1.4 × 10⁷ in place of 1.4e+07."""
    mantissa, _, exponent = format(value, style).partition("e")
    mantissa = mantissa.replace("-", "−")
    if not exponent:
        return mantissa
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return "\N{NO-BREAK SPACE}".join([mantissa, "×", power])
