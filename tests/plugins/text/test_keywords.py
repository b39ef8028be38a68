import random
import subprocess
import sys

import pytest
from nltk.stem import PorterStemmer

from damagemap.plugins.text.keywords.search import TwoListSearch
from damagemap.plugins.text.keywords.stems import Stems
from damagemap.plugins.text.keywords.table import TABLE

search = TwoListSearch()


def found(text):
    return {(each.damage_type, each.hazard) for each in search.analyze([text])[0]}


@pytest.mark.parametrize(
    ("damage_type", "examples"),
    [
        ("power_outage", [1, 2, 4]),
        ("vehicle", [5, 6, 7]),
        ("building", [8, 9, 10, 11]),
        ("infrastructure", [12, 13, 14]),
        ("tree", [15, 16]),
        ("debris", [17, 18, 19]),
    ],
)
def test_the_papers_examples_match_as_it_reports(table_6, damage_type, examples):
    for number in examples:
        assert damage_type in dict(found(table_6[number]["text"])), number


def test_the_third_example_matches_nothing_in_the_printed_table(table_6):
    assert found(table_6[3]["text"]) == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We have no power", {("power_outage", None)}),
        ("We don’t have electricity", {("power_outage", None)}),
        ("We don&#39;t have electricity", {("power_outage", None)}),
        ("#NoPower", {("power_outage", None)}),
        ("The bus is submerged", {("vehicle", "flood")}),
        ("flood-damaged cars", {("vehicle", "flood")}),
        ("Roof blown off and water in the basement", {("building", "wind"), ("building", "flood")}),
        ("The car has a new roof", set()),
        ("The tree is flooded", set()),
        ("@flooded road https://example.org/flooded", set()),
        ("", set()),
    ],
)
def test_both_lists_of_one_type_must_match(text, expected):
    assert found(text) == expected


def test_a_finding_carries_the_words_as_written():
    [[finding]] = search.analyze(["Two Trucks stuck in the water"])
    assert finding.evidence == {"words": ["trucks", "in the water"]}


def test_the_shortcut_gives_the_stems_of_nltk():
    wanted = {
        stem for lists in TABLE.values() for term in lists[0] + lists[1] for stem in term.split()
    }
    suffixes = (
        "s sses ies ied eed ed ing y e ll ational tional ency ancy izer bly ally ently ely ously "
        "ization ation ator alism iveness fulness ousness ality ivity bility fully logy icate "
        "ative alize icity ical ful ness al ance ence er ic able ible ant ement ment ent ion ous "
        "ism ate ity ive ize"
    )
    stems, porter, chance = Stems(wanted), PorterStemmer(), random.Random(0)
    for stem in sorted(wanted):
        for _ in range(150):
            root = chance.choice([stem, stem[:-1], stem + stem[-1]])
            word = root + "".join(chance.choices(suffixes.split(), k=chance.randint(0, 2)))
            assert {stems(word)} & wanted == {porter.stem(word)} & wanted, word


def test_an_everyday_text_needs_no_import_of_nltk():
    search.load()
    script = (
        "import sys; from damagemap.plugins.text.keywords import TwoListSearch as Search;"
        "assert Search().analyze(['Electricity is gone, but the flooded houses carry on'])[0];"
        "assert 'nltk' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
