import pytest

from app.core.errors import BadInput
from tests.formats.reading import read


def values(cells, separator="\t", **options):
    rows = (f'{1710000000 + row}{separator}"{cell}"\n' for row, cell in enumerate(cells))
    return read("".join(rows), meter="m", **options).values


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "0,123"], [1.234, 0.123]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234.5", "1,23,456"], [1234.5, 123456]),
        (["1 234,5", "1\u202f234", "1'234"], [1234.5, 1234, 1234]),
        (["−2", "(2)", "2-", "+2", "２．５", "1.5E+03", ".5"], [-2, -2, -2, 2, 2.5, 1500, 0.5]),
        (["1.234", "0.5", "0.25", "2,5", "1,234"], [1.234, 0.5, 0.25, 2.5]),
    ],
)
def test_the_whole_file_decides_the_decimal_mark(cells, numbers):
    assert values(cells) == numbers


def test_the_last_row_can_decide():
    assert values(["1.234"] * 30_000 + ["0,5"])[0] == 1234


def test_a_separator_decides_for_its_customary_mark():
    assert values(["1,234"], ";") == values(["1.234"], ",") == [1.234]


@pytest.mark.parametrize(
    ("cell", "separator"), [("1.234", ";"), ("1,234", ","), ("1,234", "\t"), ("1.234", "\t")]
)
def test_an_undecidable_mark_is_refused_naming_the_option(cell, separator):
    with pytest.raises(BadInput, match="--decimal"):
        values([cell, "987"], separator)
    assert values([cell], separator, decimal=cell[1]) == [1.234]
    assert values([cell], separator, decimal=".,".replace(cell[1], "")) == [1234]
