import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecasting.config.reading import Reading
from forecasting.data.choices import NeedsChoice
from forecasting.data.reader.pipeline import read


def daily(separator=",", **columns):
    frame = pd.DataFrame(columns)
    frame.index = pd.date_range("2024-01-01", periods=len(frame), name="date")
    return frame.to_csv(sep=separator)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "12,5"], [1234, 12.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1'234.5", "1,23,456.5"], [1234.5, 123456.5]),
        (["12,5 %", "-3%"], [12.5, -3]),
        (["-$5.50", "$-6", "CHF 7"], [-5.5, -6, 7]),
        (["1,5E+03", "2e-1"], [1500, 0.2]),
        (["265.4 K", "270 K"], [265.4, 270]),
        (["10.50 DR", "3.00 CR"], [-10.5, 3]),
        (["5 kWh", "7 Wh", "6 kWh"], [5, np.nan, 6]),
        (["1", "?", "X", "-", "inf", "#N/A", "0"], [1, *[np.nan] * 5, 0]),
        (["143.9#", "144.2", "145.0*"], [143.9, 144.2, 145]),
        (["TRUE", "false", "True"], [1, 0, 1]),
    ],
)
def test_number_spellings(opened, cells, values):
    np.testing.assert_array_equal(opened(daily(";", y=cells)).values["y"], values)


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
@pytest.mark.parametrize("separator", ";\t")
def test_an_open_decimal_mark_is_asked_for(opened, separator, cell, point, comma):
    text = daily(separator, y=[cell, "987"])
    with pytest.raises(NeedsChoice, match="`decimal`") as asked:
        opened(text)
    assert asked.value.field == "decimal"
    assert opened(text, decimal="point").values["y"][0] == point
    assert opened(text, decimal="comma").values["y"][0] == comma
    assert opened(daily(";", y=[cell, "987"], z=["0,5", "1"])).values["y"][0] == comma


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        ([-9999, 3, 5, -9999, 4, 2], [0, 3]),
        ([700, 1400, 2000, -200, 900], [3]),
        ([-2, 30, 12, -200, 9999, 3], [3, 4]),
        ([315.7, 317.4, -9.99, 316.2], [2]),
        ([3.5, -2.1, -7.3, -9.99, -4.4], []),
        ([-50, -120, -180, -200, -230], []),
        ([9000, 9500, 9999, 10400], []),
        ([0, 0, 1, 5000, -740, 999, 0], []),
    ],
)
def test_sentinels_go_and_real_values_stay(opened, values, missing):
    assert np.flatnonzero(opened(daily(y=values)).values["y"].isna()).tolist() == missing
    assert opened(daily(y=values), keep_sentinels=True).values["y"].tolist() == values
    assert opened(daily(y=values), row_order=True).values["y"].tolist() == values


@given(
    st.lists(
        st.integers(-300, 3000) | st.sampled_from([-9999, -999, -200, 9999, 1.234, 0.5]),
        min_size=12,
        max_size=80,
    ),
    st.booleans(),
)
def test_later_rows_do_not_change_earlier_ones(values, newest_first):
    cut = len(values) * 3 // 4

    def early(factor):
        scaled = values[:cut] + [value * factor for value in values[cut:]]
        count = [row * (factor if row >= cut else 1) for row in range(len(values))]
        header, *lines = daily(No=count, y=scaled, z=np.negative(scaled)).splitlines()
        text = "\n".join([header, *(lines[::-1] if newest_first else lines)])
        series = read(text.encode(), Reading())
        return series.values[:cut], series.default_target

    (plain, target), (scaled, scaled_target) = early(1), early(1000)
    assert plain.equals(scaled)
    assert target == scaled_target


def test_columns_are_sorted_by_what_they_are(opened):
    rows = np.arange(40)
    series = opened(
        daily(
            RECORD=rows + 6,
            station_id=[7] * 40,
            month=1 + rows // 31,
            latitude=[52.5] * 40,
            open=rows % 2 == 0,
            **{"load [kW]": rows * 7 % 11, "NO": rows * 5 % 13, "min": rows * 3 % 7},
            empty=[None] * 40,
            weather=["sun", "rain"] * 20,
            remark=[f"note {row}" for row in rows],
        )
    )
    assert list(series.values) == ["latitude", "open", "load [kW]", "NO", "min"]
    assert (series.default_target, series.units) == ("load [kW]", {"load [kW]": "kW"})
    assert series.labels["weather"].tolist() == ["sun", "rain"] * 20


def test_repeated_names_stay_apart(opened):
    series = opened("date,T,T\n2024-01-01,1,5\n2024-01-02,3,4\n")
    assert series.values.to_dict("list") == {"T": [1, 3], "T (2)": [5, 4]}


@pytest.mark.parametrize("cells", [[1.5, np.inf, 2.5], ["1.5", "-Infinity", "2.5 p"]])
def test_an_infinite_value_is_missing_with_a_note(opened, cells):
    series = opened(daily(y=cells))
    np.testing.assert_array_equal(series.values["y"], [1.5, np.nan, 2.5])
    assert "1 infinite value" in " ".join(series.notes)


def test_numbers_that_only_name_things_are_no_measurements(opened):
    rows = np.arange(40)
    text = daily(batch_no=50_000 + rows * 13, zip=[10115, 80331] * 20, units=rows * 7 % 11)
    assert list(opened(text).values) == ["units"]
    assert list(opened(daily(y=rows * 7 % 11, weather_code=rows % 4)).values)[1] == "weather_code"
    assert list(opened(text, keep_id_numbers=True).values) == ["batch_no", "units"]


@pytest.mark.parametrize("mark", [".", ","])
def test_plain_numbers_with_gaps_below_a_title(opened, mark):
    cells = ["1.5", "", "-2e3", "NaN", "0.25", ""]
    rows = "".join(f"{2001 + k};{cell.replace('.', mark)};{k}\n" for k, cell in enumerate(cells))
    series = opened(f"Made on 1.2.2024, by hand\nyear;y, in k.g.;z\n{rows}")
    np.testing.assert_array_equal(series.values.iloc[:, 0], [float(c or "nan") for c in cells])
    assert "Took 1 marker such as NA, ? or - as missing." in series.notes


def test_a_refund_is_no_code(opened):
    assert opened(daily(amount=[20, 15, -9.99, 30])).values["amount"].notna().all()
