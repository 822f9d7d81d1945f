import pytest

from app.core.errors import BadInput
from app.formats.batch import Verdict
from tests.formats.reading import at, read

A, B = "2024-03-13 10:00", "2024-03-13 10:05"
TWO_METERS = [
    ("north", at(A), 1.5),
    ("north", at(B), 3),
    ("south", at(A), 2),
    ("south", at(B), 4.5),
]
ROWS = f"{A},1.5,2\n{B},3,4.5\n"
LONG = [("north", A, 1.5), ("south", A, 2), ("north", B, 3), ("south", B, 4.5)]


def long(header, row, rows=LONG):
    return header + "".join(row.format(m=m, t=t, v=v) + "\n" for m, t, v in rows)


SAME_TABLE = {
    "plain": f"time,north,south\n{ROWS}",
    "bom, crlf, no last line end": f"\ufefftime,north,south\r\n{A},1.5,2\r\n{B},3,4.5",
    "old mac line ends": f"time,north,south\r{A},1.5,2\r{B},3,4.5\r",
    "semicolons": f"sep=;\nZeit;north;south;\n{A};1,5;2;\n;;;\n{B};3;4,5;\n",
    "tabs": f"时刻 1\tnorth\tsouth\n\n{A}\t1,5\t2\n{B}\t3\t4,5\n\n\n",
    "pipes and spaces": f"time | north | south\n{A} | 1.5 | 2\n{B} | 3 | 4.5\n",
    "quoted decimal commas": f'"time","north","south"\n"{A}","1,5","2"\n"{B}","3","4,5"\n',
    "titles": f"Mountain View\nExported,2024-04-01 08:00 CET\nSites,2\n\nwhen,north,south\n{ROWS}",
    "units": f"when,north,south\n,L/s,m³/h\n{ROWS}",
    "group above": f",Flows,\ntime,north,south\n{ROWS}",
    "names above": f"Tag,north,south\ntime,Value,Value\n{ROWS}",
    "empty corner": f",north,south\n{ROWS}",
    "row numbers": f",time,north,south\n0,{A},1.5,2\n1,{B},3,4.5\n",
    "time last": f"north,south,time\n1.5,2,{A}\n3,4.5,{B}\n",
    "date and clock": "d;t;north;south\n13.03.2024;10:00;1,5;2\n13.03.2024;10:05;3;4,5\n",
    "clock and date": "t,d,north,south\n10:00 AM,3/13/2024,1.5,2\n10:05 AM,3/13/2024,3,4.5\n",
    "offset column": "time,tz,north,south\n2024-03-13 11:00,+01:00,1.5,2\n"
    "2024-03-13 11:05,+01:00,3,4.5\n",
    "offset in header": "Time (UTC+1),north,south\n2024-03-13 11:00,1.5,2\n2024-03-13 11:05,3,4.5",
    "weekday": f"x,time,north,south\nMittwoch,{A},1.5,2\nMittwoch,{B},3,4.5\n",
    "remarks": f'time,north,south,Anmerkung\n{A},1.5,2,"seen,\ntwice"\n{B},3,4.5,new\n',
    "switches": f"time,p,north,south,q\n{A},ON,1.5,2,true\n{B},OFF,3,4.5,false\n",
    "a time for each": f"t,north,t,south\n{A},1.5,{B},4.5\n{B},3,{A},2\n",
    "long": long("meter,time,value\n", "{m},{t},{v}"),
    "long, no header": long("", "{t};{m};{v}"),
    "long, any language": long("время,расход,объект\n", "{t},{v},{m}"),
    "long, by meter": long("ölçer,zaman,debi\n", "{m},{t},{v}", sorted(LONG)),
    "long, more columns": long("site,meter,time,value,unit,max\n", "x,{m},{t},{v},L/s,9"),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_the_same_table_saved_another_way(name):
    result = read(SAME_TABLE[name])
    assert (sorted(result.readings), result.rejected) == (TWO_METERS, [])


@pytest.mark.parametrize("name", ["101", "ns=2;s=A/B [1]", "Bad Tölz", "1328_9001_05", "FIT-01-02"])
def test_names_are_free_text(name):
    assert read(f"tag,time,flow\n{name},{A},1\n{name},{B},2\n").readings[0][0] == name
    assert read(f"time,{name}\n{A},1\n{B},2\n").readings[0][0] == name


def test_a_site_and_a_tag_name_a_meter_together():
    result = read(f"id,site,tag,time,value\nr1,x,flow,{A},1\nr2,y,flow,{A},2\n")
    assert result.readings == [("x.flow", at(A), 1), ("y.flow", at(A), 2)]


def test_a_long_table_with_several_values_names_each():
    result = read(f"site,time,flow,level\nnorth,{A},1,2\nsouth,{A},3,4\n")
    assert [m for m, _, _ in result.readings] == [
        "north.flow",
        "north.level",
        "south.flow",
        "south.level",
    ]


@pytest.mark.parametrize("header", ["", "time,value\n", "Datum,Wert\n"])
def test_one_unnamed_column_needs_the_meter(header):
    assert read(f"{header}{A},1\n", meter="m").readings == [("m", at(A), 1)]
    with pytest.raises(BadInput, match="--meter"):
        read(f"{header}{A},1\n")


def test_the_meter_option_renames_one_meter_and_never_merges_two():
    assert read(f"time,flow\n{A},1\n", meter="m").readings == [("m", at(A), 1)]
    assert read(f"tag,time,value\nx,{A},1\n", meter="m").readings == [("m", at(A), 1)]
    for table in ("plain", "long"):
        with pytest.raises(BadInput, match="Leave out --meter"):
            read(SAME_TABLE[table], meter="m")


def test_a_column_that_starts_empty_is_still_a_meter():
    result = read("time,a,b\n" + f"{A},1,\n" * 400 + f"{B},1,7\n")
    assert result.readings[-1] == ("b", at(B), 7)


@pytest.mark.parametrize(
    "table",
    [
        f"time,a,quality,b,quality\n{A},1,192,2,24\n",
        f"time,Merking,a,Merking,b\n{A},192,1,24,2\n",
        f"time,a,b,b quality,a_status\n{A},1,2,24,192\n",
        f"time,a,x,b,y\n{A},1,Good,2,Uncertain\n",
        f"tag,time,value,Validity\na,{A},1,1\nb,{A},2,0\n$RT_OFF$,{A},0,2\n$RT_COUNT$,3,,\n",
        f"tag,time,value,Questionable\na,{A},1,False\nb,{A},2,True\n",
    ],
)
def test_quality_columns_go_with_their_values(table):
    result = read(table)
    assert (result.readings, result.rejected) == ([("a", at(A), 1), ("b", at(A), 2)], [])
    assert [verdict for _, verdict in result.qualities] == [Verdict.GOOD, Verdict.BAD]


def test_a_header_alone_is_an_empty_table():
    assert read("time,a,b\n") == read("meter,time,value\n") == ([], [], [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("Year,Month,Day,flow\n2024,3,13,5\n", "no row has a time"),
        ("hello\nworld", "no table"),
        (f"time\n{A}\n", "No column beside"),
        (ROWS, "has no name"),
        (f"time,a\n{A},1,5\n{B},2,5\n", "has no name"),
        (f"time,a,a\n{ROWS}", "Two columns are named 'a'"),
        (
            "date,h,a\n" + "".join(f"2024-03-13,{h},1\n" for h in range(24)),
            "column 'h' tells them apart",
        ),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body)


@pytest.mark.parametrize("header", ["meter,time,value\n", "Messstelle,Zeit,Wert\n"])
def test_names_may_look_like_decimals(header):
    rows = [("1.10", A, 1.5), ("1.1", A, 2)]
    result = read(long(header, "{m},{t},{v}", rows))
    assert result.readings == [("1.10", at(A), 1.5), ("1.1", at(A), 2)]


@pytest.mark.parametrize("header", ["meter,time,value\n", "Meter,Time,Value\n"])
def test_a_table_may_begin_with_many_bad_rows(header):
    result = read(long(header, "{m},{t},{v}", [("north", "soon", 1)] * 12 + LONG))
    assert (sorted(result.readings), result.rejected_rows) == (TWO_METERS, [*range(2, 14)])


@pytest.mark.parametrize("meter", ["WEST", "Z", "12.03.01", "1:05", "1767225600"])
@pytest.mark.parametrize("time", ["2024-03-13", "1710288000"])
def test_under_our_own_header_no_name_is_taken_for_a_time(meter, time):
    result = read(f"time,meter,value\n{time},{meter},1\n")
    assert result.readings == [(meter, at("2024-03-13 00:00"), 1)]


def test_under_our_own_header_only_units_are_passed_over():
    assert read(f"meter,time,value\n,,L/s\na,{A},1").rejected == []
    assert read(f"meter,time,value\na,,Bad Input\na,{A},1").rejected_rows == [2]


@pytest.mark.parametrize(
    ("header", "west"), [("time,site,flow\n", "WEST"), ("time,area,flow\n", "West"), ("", "west")]
)
def test_a_meter_called_west_is_no_time_zone(header, west):
    assert read(f"{header}{A},{west},1\n").readings == [(west, at(A), 1)]


def test_west_as_a_time_zone():
    assert read(f"time,tz,a\n{A},WEST,1\n").readings == [("a", at(f"{A}+01:00"), 1)]


def test_a_meter_keeps_its_own_times_whichever_column_is_likeliest():
    body = "Export time,Export,Inlet time,Inlet\n2024-03-13 10:00,1,2024-03-13 11:00,2"
    assert read(body).times == [at("2024-03-13 10:00"), at("2024-03-13 11:00")]
