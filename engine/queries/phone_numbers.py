"""Finds phone numbers as people of any country write them, and leaves other figures alone."""

import re

PHONE = "[phone]"
MOST_DIGITS = 15
CUE_CHARACTERS = 40
_GAP = r"[ \u00a0./‐-―−ー－-]"
_FIGURES = re.compile(
    rf"""(?<![\d$€£¥\#°])(?<!\d[.,:])
    \(?(?:[+＋]\ ?)?\(?\d+ (?: (?:\){_GAP}?|{_GAP}?\(|\ -\ |{_GAP}) \d+ )*
    (?:\ ?(?:x|ext\.?)\ ?\d{{1,5}}\b)?""",
    re.X | re.I,
)
_CUE = re.compile(
    r"(?:\b(?:call|text|tel|tlf|phone|ph|cell|cel|mob|contact|whatsapp|wa|hp|hub|llam|lig|appel|ara"
    r"|num|núm)|电话|電話|اتصل|رقم|फोन|☎|📞)\D{0,20}$",
    re.I,
)
# Dates, years, coordinates and amounts, which may stand right beside a number.
_OTHER_FIGURE = re.compile(
    r"""(?<![\d.+/-])(?:
        (?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d | [0-3]?\d([./-])[0-3]?\d\2(?:19|20)?\d\d
        | (?:19|20)\d\d[-–/](?:19|20)\d\d | [1-9]\d{0,2}(?:[. ]000)+
        | -?(?:[1-9]\d{0,2}|0)\.\d+ (?:/\d{1,3}\.\d+)?
    )(?![./-]?\d)""",
    re.X,
)
_LOCAL = re.compile(r"\d{3,4}[ .-]\d{4}|\d\d([ .-])\d\d\1\d\d\1\d\d|\d{3} \d\d \d\d")
_CODE = re.compile(r"[\w{}:#./=-]+", re.ASCII)
_PHONE_FORM = re.compile(r"\btel:|(?<![\d.-])(?:1-)?\d{3}[.-]\d{3}[.-]\d{4}(?![.-]?\d)", re.I)
_PHONE_HEADER = re.compile(
    r"phone|tel[eé]f|contact|whatsapp|m[oó][bv]il|电话|電話|هاتف|телефон"
    r"|(?<![a-z])(?:cell?(?:ular)?|tel|tlf|mob|cep|wa|hp|ph)(?![a-z])",
    re.I,
)


def is_code(value: str, header: str) -> bool:
    """Whether it is one token, such as a UUID or a parcel number, with no sign of being a phone."""
    is_phone = _PHONE_FORM.search(value) or _PHONE_HEADER.search(header)
    return bool(_CODE.fullmatch(value)) and not is_phone


def strip_phone_numbers(text: str) -> str:
    def redact(found: re.Match[str]) -> str:
        figures, start = found[0], found.start()
        before = text[max(0, start - CUE_CHARACTERS) : start]
        pieces, end = [], 0
        for other in () if "+" in figures else _OTHER_FIGURE.finditer(figures):
            pieces += [_redacted(figures[end : other.start()], before), other[0]]
            end, before = other.end(), ""
        return "".join([*pieces, _redacted(figures[end:], before)])

    return _FIGURES.sub(redact, text)


def _redacted(figures: str, before: str) -> str:
    number = figures.strip(" -")
    if re.fullmatch(r"\d{5}-\d{4}", number) and re.search(r"\b[A-Z]{2},? $", before):
        return figures  # A state and its ZIP+4 code.
    digits = [len(group) for group in re.findall(r"\d+", number)]
    if len(digits) == 1 and digits[0] > MOST_DIGITS:
        return figures
    is_cued = "+" in number or _CUE.search(before)
    # A list of small numbers is no phone number, unless it is in pairs.
    is_grouped = max(digits, default=0) > 2 or set(digits[1:]) == {2}
    if (sum(digits) >= 9 and is_grouped) or (sum(digits) >= 7 and is_cued):
        return figures.replace(number, _bracket(number) + PHONE)
    return _LOCAL.sub(PHONE, figures) if sum(digits) >= 7 else figures


def _bracket(number: str) -> str:
    """An opening bracket that belongs to the sentence, and not to an area code."""
    return "(" * (number.startswith("(") and number.count("(") > number.count(")"))
