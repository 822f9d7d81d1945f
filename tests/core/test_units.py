import pytest

from app.core.errors import BadInput
from app.core.units import canonical, to_m, to_m3, to_m3h

SPELLINGS = {
    "flow": {
        "L/s": ["l/s", "LPS", "litres per second", "Liter/sec", " l / s ", "ℓ/s"],
        "L/min": ["l/min", "lpm"],
        "m3/h": ["m³/h", "M3/H", "m^3/hr", "m3/u", "CMH", "m³ h⁻¹", "m3h", "cubic metres per hour"],
        "m3/s": ["m³/s", "cumecs"],
        "m3/d": ["m³/day", "kL/d"],
        "ML/d": ["Ml/d", "MLD", "ML/day", "megalitres per day"],
        "gpm": ["GPM", "gal/min", "US gallons per minute"],
        "igpm": ["imp gal/min", "UK gpm", "Imperial Gallons Per Minute"],
        "MGD": ["mgd", "Mgal/d", "million gallons per day"],
        "cfs": ["CFS", "ft³/s", "cu. ft/sec"],
    },
    "volume": {"m3": ["m³", "kL"], "L": ["l", "litres"], "ML": ["Ml"], "gal": ["US gal"]},
    "totalizer": {"CCF": ["hcf"], "AF": ["acre-feet"], "kgal": ["KGAL"]},
    "level": {"m": ["M", "metres"], "ft": ["feet"], "in": ["inches"], "mm": ["MM"]},
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings(kind):
    for unit, spellings in SPELLINGS[kind].items():
        assert {typed: canonical(typed, kind) for typed in spellings} == dict.fromkeys(
            spellings, unit
        )


@pytest.mark.parametrize(
    ("convert", "unit", "size"),
    [
        (to_m3h, "l/s", 3.6),
        (to_m3h, "L/min", 0.06),
        (to_m3h, "m3/s", 3600),
        (to_m3h, "m3/d", 1 / 24),
        (to_m3h, "ML/d", 1000 / 24),
        (to_m3h, "gpm", 0.22712470704),
        (to_m3h, "igpm", 0.2727654),
        (to_m3h, "MGD", 157.725491),
        (to_m3h, "cfs", 101.9406477312),
        (to_m3, "AF", 1233.48183754752),
        (to_m3, "CCF", 2.8316846592),
        (to_m, "in", 0.0254),
    ],
)
def test_sizes_are_exact(convert, unit, size):
    assert convert(unit) == size


@pytest.mark.parametrize(("unit", "kind"), [("mL/d", "flow"), ("ml/d", "flow"), ("ml", "volume")])
def test_millilitres_are_not_taken_for_megalitres(unit, kind):
    with pytest.raises(BadInput, match="millilitres"):
        canonical(unit, kind)


@pytest.mark.parametrize(
    ("unit", "kind", "offered"),
    [
        ("m3", "flow", "the kind volume or totalizer.*m3/h"),
        ("L/s", "totalizer", "gal"),
        ("%", "level", "ft"),
        ("", "flow", "L/s"),
    ],
)
def test_a_unit_of_another_kind_is_refused_with_the_choices(unit, kind, offered):
    with pytest.raises(BadInput, match=f"not a unit of a {kind}.*{offered}"):
        canonical(unit, kind)
