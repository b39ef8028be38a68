"""The depth of flood water that a text states, as a measure or against a body, car or house."""

import re

_MAX_METRES = 10
_UNITS = {
    0.0254: r"inch(?:es)?|in(?= (?:of|deep)|\.)|\"|”|pulgadas?",
    0.3048: r"f(?:ee|oo)?t|'(?!\w)|pies|pieds?|फुट|फीट|ফুট|فٹ",
    0.01: r"cms?|cent[ií]m\w+|zentimetern?|sent[ii]\w*|santim\w*|см|сантиметр\w*|センチ|厘米|公分"
    r"|센티|سم|سانت\w*|ซม|सेमी|εκατοστ\w+",
    1.0: r"m(?:trs?|ts)?|met(?:er|re|ro|ri|r)\w*|mètres?|mét|м|метр\w*|メートル|米"
    r"|미터|متر|أمتار|मीटर|เมตร|μέτρ\w+",
}
_NUMBERS = {
    0.5: "half an?|medio|mezzo|meio|demi-?|halben?|yarım|setengah|пол|نصف|半",
    1: "an?|one|una?|um|eine?n?|bir|satu|se(?=meter)|एक|এক|ένα|一",
    2: "(?:a )?couple(?: of)?|two|dos|due|dois|deux|zwei|iki|dua|два|दो|δύο|两",
    3: "(?:a )?few|several|three|tr[eê]s|tre|trois|drei|üç|tiga|три|तीन|三",
    4: "four|cuatro|quattro|quatr[eo]|vier|चार|চার",
    5: "five|cinco|cinque|cinq|fünf",
    6: "six|seis",
    7: "seven",
    8: "eight",
    9: "nine",
    10: "ten|diez",
}
_LEVELS = {
    0.1: r"ankles?|tobillos?|tornozelos?|chevilles?|caviglie|knöchel\w*|(?:se)?mata kaki|bilek\w*"
    r"|щиколот\w+|くるぶし|脚踝|발목|टखन\w*",
    0.2: "curbs?|kerbs?|hubcaps?|rims",
    0.3: "shins?|calf|calves|(?:se)?betis",
    0.45: "bumpers?|hitch|tailpipe|outlets|hydrant",
    0.5: r"knees?|rodillas?|joelhos?|genoux?|ginocchi\w|knie\w*|diz(?:e|i?m\w*|ler\w*)?"
    r"|(?:se)?(?:lutut|dengkul)|tuhod|đầu gối|kolan\w*|genunchi|колен\w|колін\w|膝|ひざ"
    r"|무릎|الركب\w*|زانو|گھٹن\w*|घुटन|হাঁটু|เข่า|γόνατ\w",
    0.7: "thighs?|(?:se)?paha|headlights",
    0.9: "(?:door ?)?handles?|doorknobs?|countertops?|(?:car )?hood|bonnet|steering wheel",
    1.0: r"waist|hips?|cintura|taille|hüft\w+|bel(?:e|im\w*)|(?:se)?pinggang|(?:se)?perut|bewang"
    r"|baywang|thắt lưng|пояс\w?|腰|허리|الخصر|کمر|कमर|kamar tak|কোমর|เอว|μέση|mailbox(?:es)?",
    1.3: r"chest|pecho|peito|poitrine|petto|brust\w*|göğs\w+|(?:se)?dada|dibdib|ngực|груд\w+"
    r"|胸|가슴|الصدر|سین[ہےه]|सीने|छाती|বুক|στήθος",
    1.5: r"neck|shoulders?|cuello|pescoço|collo|hals|(?:se)?leher|leeg",
    2.4: r"ceilings?|attic|techo|teto|plafond|soffitto|потолк\w|天井",
    3.0: r"rooftops|roofline|eaves|(?:second|2nd) (?:floor|stor(?:e?y))",
}
_PRECIPITATION = re.compile(
    r"\W*(?:(?:of|de|di) )?(?:rain|snow|hail|away|from"
    r"|lluvia|nieve|chuva|pluie|pioggia|regen|hujan)"
)
_AND_A_HALF = re.compile(r" (?:and a half|y medio|e me(?:zz|i)o|et demi)")
_OF_WATER = re.compile(r"\W*(?:deep (?:in )?|of )(?:\w+ )?(?:flood|water)")


def _groups(prefix: str, table: dict[float, str]) -> str:
    return "|".join(f"(?P<{prefix}{n}>{words})" for n, words in enumerate(table.values()))


def _value(match: re.Match[str], prefix: str, table: dict[float, str]) -> float:
    return next((value for n, value in enumerate(table) if match[f"{prefix}{n}"]), 0)


# Scripts without spaces have no word boundaries to respect.
_START, _END = r"(?<![a-zà-ӿ\d])", r"(?![a-zà-ӿ])"
_COUNT = (
    r"(?<![\d.,£$€])(?P<digits>\d{1,3}(?:[.,]\d\d?)?)"
    rf"|{_START}(?:{_groups('n', _NUMBERS)})(?=[^a-z]|meter)|{_START}(?=foot and|metro [ye] me)"
)
_MEASURE = re.compile(rf"(?:{_COUNT})\+?[ -]?(?:{_groups('u', _UNITS)})(?:an)?{_END}")
_LEVEL = re.compile(rf"{_START}(?:{_groups('l', _LEVELS)}){_END}")


def water_depth(cleaned: str, likelihood: float) -> float | None:
    """In metres. `likelihood` is the model's, that the text states a depth at all: rainfall,
    a river gauge and a sore knee use the same words."""
    for pattern, metres, least in ((_MEASURE, _metres, 0.15), (_LEVEL, _level, 0.3)):
        found = [m for m in pattern.finditer(cleaned) if not _PRECIPITATION.match(cleaned, m.end())]
        explicit = [match for match in found if _OF_WATER.match(cleaned, match.end())]
        depths = map(metres, explicit or (found if likelihood >= least else ()))
        if plausible := [depth for depth in depths if 0 < depth <= _MAX_METRES]:
            return max(plausible)
    return None


def _level(match: re.Match[str]) -> float:
    return _value(match, "l", _LEVELS)


def _metres(match: re.Match[str]) -> float:
    digits = match["digits"]
    count = float(digits.replace(",", ".")) if digits else _value(match, "n", _NUMBERS) or 1
    count += 0.5 * bool(_AND_A_HALF.match(match.string, match.end()))
    return round(count * _value(match, "u", _UNITS), 2)
