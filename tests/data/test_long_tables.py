"""Long tables become panels. pandas' groupby is the oracle."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecasting import api
from forecasting.config.fields import fields
from forecasting.config.reading import Reading
from forecasting.data.choices import NeedsChoice
from forecasting.data.files import cache
from forecasting.data.reader.pipeline import read
from forecasting.data.reader.tables import long
from forecasting.data.sources import load, resolve
from forecasting.data.summary import summarise
from forecasting.errors import InputError

DAYS = pd.date_range("2024-01-01", periods=120)


def panel_of(frame, **options):
    return read(frame.to_csv(index=False).encode(), Reading(**options))


def table_of(panel):
    """A row for each row of the panel, with its ids and its date."""
    ids = panel.ids.loc[panel.ids.index.repeat(panel.lengths)].reset_index(drop=True)
    return pd.concat([ids.assign(date=panel.times[panel.periods]), panel.values], axis=1)


def assert_holds(panel, frame, ids, column, rule="mean"):
    right = frame.astype(dict.fromkeys(ids, str)).groupby([*ids, "date"])[column].agg(rule).dropna()
    assert list(panel.ids) == ids
    found = table_of(panel).set_index([*ids, "date"])[column]
    np.testing.assert_allclose(found[right.index], right)
    rest = found.drop(right.index)
    assert (rest == 0).all() if rule == "sum" else rest.isna().all()


def readings(days=DAYS, **ids):
    random = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product([*ids.values(), days], names=[*ids, "date"]).to_frame(False)
    return frame.assign(y=random.normal(1000, 50, len(frame)).round(2))


def till(rows=900, timed=False, **categories):
    random = np.random.default_rng(1)
    moments = random.integers(0, 120 * 86_400, rows)
    times = DAYS[0] + pd.to_timedelta(np.sort(moments), "s")
    frame = pd.DataFrame({"date": times if timed else times.normalize()})
    for name, values in categories.items():
        frame[name] = random.choice(values, rows)
    return frame.assign(amount=random.choice([2.5, 3.2, 3.9, 4.5], rows))


@pytest.mark.parametrize("name", ["shop", "k"])
@pytest.mark.parametrize("values", [[101, 102, 205], ["Ayr", "Ely", "Rye"]])
@pytest.mark.parametrize("openings", [(0, 40, 80), (0, 116, 117)])
@pytest.mark.parametrize("order", ["date", None])
def test_shops_that_opened_on_different_dates(name, values, openings, order):
    frame = readings(**{name: values})
    frame = frame[
        frame["date"] >= frame[name].map(dict(zip(values, DAYS[list(openings)], strict=True)))
    ]
    panel = panel_of(frame.sort_values(order) if order else frame)
    assert_holds(panel, frame, [name], "y")
    assert tuple(panel.first_periods) == openings
    assert not any("sorted" in note for note in panel.notes)


@pytest.mark.parametrize("options", [{}, {"resample": "P1M", "aggregate": "sum"}])
def test_rows_that_were_exported_twice_count_once(options):
    frame = readings(branch=["Berlin", "Hamburg"]).rename(columns={"y": "sales"})
    for again in (frame[frame["date"] > DAYS[60]], frame.sample(frac=0.4, random_state=0), frame):
        twice, once = panel_of(pd.concat([frame, again]), **options), panel_of(frame, **options)
        pd.testing.assert_frame_equal(table_of(twice), table_of(once))


@given(st.randoms(use_true_random=False))
def test_the_order_of_the_file_does_not_matter(random):
    frame = readings(DAYS[:8], store=[10, 2, 1], item=["b10", "B9", "a"]).drop([0, 1, 12, 71])
    panel = panel_of(frame.sample(frac=1, random_state=random.randrange(2**16)))
    assert_holds(panel, frame, ["store", "item"], "y")
    assert panel.ids["store"].unique().tolist() == ["1", "2", "10"]
    assert panel.ids["item"].unique().tolist() == ["a", "B9", "b10"]


@pytest.mark.parametrize("names", [("price", "deal", "weather"), ("p", "d", "w")])
def test_what_varies_within_a_series_is_no_id(names):
    frame, random = readings(a=range(7), b=[3, 4]), np.random.default_rng(0)
    cells = ([1.5, 2.5], [0, 1], ["sun", "rain"])
    frame = frame.assign(
        **{n: random.choice(c, len(frame)) for n, c in zip(names, cells, strict=True)}
    )
    frame = frame.assign(area=np.where(frame["a"] < 3, "north", "south")).sample(
        frac=0.9, random_state=0
    )
    panel = panel_of(frame)
    assert_holds(panel, frame, ["a", "b"], "y")
    assert (list(panel.values), list(panel.labels)) == (["y", *names[:2]], [names[2], "area"])


@pytest.mark.parametrize("rate", [0.05, 0.5, 2])
def test_numbered_items_with_small_counts(rate):
    frame, random = readings(a=range(1, 4), b=range(1, 31)), np.random.default_rng(0)
    frame = frame.assign(y=random.poisson(rate, len(frame)), z=random.poisson(1, len(frame)))
    assert_holds(panel_of(frame), frame, ["a", "b"], "y")
    sold = frame[frame["y"] > 0]
    assert_holds(panel_of(sold), sold, ["a", "b"], "y", "sum")


def test_a_price_area_is_an_id_and_the_kind_of_promotion_is_not():
    frame = readings(PriceArea=["DK1", "DK2"])
    assert_holds(panel_of(frame), frame, ["PriceArea"], "y")
    assert list(panel_of(till(city=["A", "B"], promotion=["radio", "leaflet"])).ids) == ["city"]


def test_corrected_readings_are_not_summed():
    frame = readings(k=["a"]).rename(columns={"y": "sales"})
    frame = pd.concat([frame, frame.sample(20, random_state=0).assign(sales=990)])
    assert_holds(panel_of(frame), frame, [], "sales")


def test_sensors_that_report_in_turn():
    frame = readings(pd.date_range("2024-01-01", periods=90, freq="10min"), room=["a", "b", "c"])
    late = pd.to_timedelta(frame["room"].map({"a": 0, "b": 137, "c": -189}), "s")
    panel = panel_of(frame.assign(date=frame["date"] + late).sort_values("date"))
    assert (panel.step.iso, panel.values["y"].tolist()) == ("PT10M", frame["y"].tolist())


def test_one_series_with_labels_and_a_repeated_hour_stays_one():
    times = pd.date_range("2024-10-01", "2024-11-20", freq="15min", tz="Europe/Berlin")
    frame = pd.DataFrame({"date": times.tz_localize(None), "clock": times.strftime("%Z")})
    assert panel_of(frame.assign(y=np.sin(np.arange(len(frame))))).series_count == 1


def test_series_that_keep_one_schedule_at_moments_of_their_own():
    frame = readings(pd.date_range("2024-01-01", periods=50, freq="7D"), depot=["a", "b", "c"])
    moved = frame.assign(
        date=frame["date"] + pd.to_timedelta(frame["depot"].map({"a": 0, "b": 0, "c": 1}), "D")
    )
    assert_holds(panel_of(moved), frame, ["depot"], "y")


def test_ids_written_once_above_their_rows():
    frame = readings(area=["North", "South"])
    pivot = frame.assign(area=frame["area"].mask(frame["area"].duplicated()))
    assert_holds(panel_of(pivot), frame, ["area"], "y")


def test_ids_stay_text_and_lookalikes_get_a_note():
    assert panel_of(readings(sku=["007", "7", "NA"])).ids["sku"].tolist() == ["007", "7", "NA"]
    for pair in (["Berlin", "berlin"], ["12", "12.0"], ["Inc", "Inc."], ["Köln", "Ko\u0308ln"]):
        panel = panel_of(readings(city=pair))
        assert panel.series_count == 2
        assert "Unicode form" in " ".join(panel.notes)


def test_where_and_ids_correct_the_guess():
    frame = readings(area=["North", "South"], dept=[4, 9])
    south = frame[frame["area"] == "South"]
    whole = panel_of(frame)
    assert whole.choices.ids == {"area": ("North", "South"), "dept": ("4", "9")}
    assert {key: summarise(whole)[key] for key in ("ids", "series", "target", "end")} == {
        "ids": ["area", "dept"], "series": 4, "target": "y", "end": DAYS[-1].isoformat(),
    }  # fmt: skip
    assert_holds(panel_of(frame, where=[("area", "South")]), south, ["dept"], "y")
    lone = panel_of(frame, where=[("area", "South"), ("dept", "9")])
    assert (lone.values.equals(whole.select(3).values), list(lone.ids), lone.notes) == (
        True,
        [],
        (),
    )
    assert panel_of(frame, first_series=True).values.equals(whole.select(0).values)
    assert_holds(panel_of(frame, ids=["area"]), frame, ["area"], "y")
    merged = panel_of(frame, ids=fields(Reading)["ids"].parse("none"))
    assert merged.default_target == "y"
    np.testing.assert_allclose(merged.values["y"], frame.groupby("date")["y"].mean())
    with pytest.raises(NeedsChoice, match="'North', 'South'"):
        panel_of(frame, where=[("area", "East")])
    with pytest.raises(NeedsChoice, match="no column 'shop'"):
        panel_of(frame, ids=["shop"])


def test_too_many_series_are_refused(monkeypatch):
    monkeypatch.setattr(long, "MAX_SERIES", 3)
    with pytest.raises(InputError, match="4 series of 'k', and the limit is 3"):
        panel_of(readings(k=list("abcd")))


def test_series_without_times_are_aligned_at_their_ends():
    frame = readings(range(9), unit=["b", "a"]).rename(columns={"date": "t"}).drop([7, 8])
    panel = panel_of(frame.sample(frac=1, random_state=0))
    assert (panel.times, panel.first_periods.tolist(), list(panel.values)) == (None, [0, 2], ["y"])
    assert panel.values["y"].tolist() == frame.sort_values(["unit", "t"])["y"].tolist()


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("rows", [150, 2000])
@pytest.mark.parametrize("name", ["amount", "x"])
def test_a_till_gives_daily_totals_by_city(timed, rows, name):
    frame = till(rows, timed, city=["Berlin", "Hamburg"]).rename(columns={"amount": name})
    panel = panel_of(frame)
    assert_holds(panel, frame.assign(date=frame["date"].dt.normalize()), ["city"], name, "sum")
    assert (panel.first_periods + panel.lengths == panel.period_count).all()
    assert panel_of(frame, **dict(panel.guessed)).values.equals(panel.values)
    assert panel_of(frame, where=[("city", "Hamburg")]).values.equals(panel.select(1).values)


def test_orders_become_monthly_totals_and_counts():
    frame = till(3000, category=["toys", "books", "food"], customer=[f"c{n}" for n in range(600)])
    frame = frame.assign(order_id=np.arange(3000) // 2, price=frame["amount"] * 2)
    months = frame.assign(date=frame["date"].dt.to_period("M").dt.start_time)
    months = months[months["date"] < "2024-04"]  # April lacks its last day.
    by_category = panel_of(frame, resample="P1M")
    assert_holds(by_category, months, ["category"], "amount", "sum")
    assert "differ in 'customer'" in " ".join(by_category.notes)
    assert by_category.values["price"].between(5, 9).all()
    for options in ({"total": True}, {"ids": ()}):
        overall = panel_of(frame, resample="P1M", **options)
        np.testing.assert_allclose(overall.values["amount"], months.groupby("date")["amount"].sum())
        counts = panel_of(frame[["date", "category"]], resample="P1M", aggregate="count", **options)
        assert counts.values["count"].tolist() == months.groupby("date").size().tolist()
    last = panel_of(frame, aggregate="last")
    assert_holds(last, frame, ["category"], "amount", "last")


@pytest.mark.parametrize("rate", [0.08, 0.3, 1.6])
def test_a_list_of_the_days_with_a_sale(rate):
    days = pd.date_range("2022-01-01", periods=700)
    frame = pd.DataFrame({"date": days, "units": np.random.default_rng(0).poisson(rate, 700)})
    sold = frame[frame["units"] > 0]
    assert (
        panel_of(sold).values["units"].tolist()
        == frame["units"].loc[sold.index[0] : sold.index[-1]].tolist()
    )
    assert panel_of(sold, empty_periods="missing").values["units"].isna().any()


@pytest.mark.parametrize("name", ["sales", "temperature", "y"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_gaps_in_readings_stay_missing(name, share):
    frame = (
        readings(k=["a", "b"])
        .round({"y": 0})
        .sample(frac=share, random_state=0)
        .rename(columns={"y": name})
    )
    assert_holds(panel_of(frame), frame, ["k"], name)


@pytest.mark.parametrize("pace", [0.02, 2])
def test_a_sensor_that_reports_at_any_moment_is_averaged(pace):
    frame = till(2000, timed=True).assign(amount=20 + np.sin(np.arange(2000) * pace))
    assert (
        panel_of(frame.rename(columns={"amount": "x"})).values["x"].dropna().between(19, 21).all()
    )


def test_the_total_bridges_gaps_and_leaves_out_the_files_own_total():
    frame = readings(area=["North", "South"]).assign(price=2.5)
    right = frame.groupby("date", as_index=False)["y"].sum()
    panel = panel_of(pd.concat([frame.drop(5), right.assign(area="Total", price=2.5)]), total=True)
    right.loc[5, "y"] += frame["y"][4] - frame["y"][5]
    np.testing.assert_allclose(panel.values["y"], right["y"])
    assert (panel.series_count, list(panel.ids), set(panel.values["price"])) == (1, [], {2.5})
    assert "stands in for 1 missing value" in " ".join(panel.notes)


def test_each_series_is_resampled_by_itself():
    frame = readings(k=["a", "b"]).drop(range(120, 160))
    panel = panel_of(frame, resample="P1M", aggregate="sum")
    months = frame.groupby(["k", frame["date"].dt.month])["y"].sum()
    np.testing.assert_allclose(panel.values["y"], [*months["a"][:3], np.nan, months["b", 3]])
    assert panel.first_periods.tolist() == [0, 1]


@pytest.mark.parametrize("plan", [[0, 1], ["radio", "leaflet"]])
def test_a_plan_is_kept_and_the_target_is_what_ends_before_it(plan):
    frame = readings(k=["a", "b"])
    frame.insert(2, "promo", np.random.default_rng(0).choice(plan, len(frame)))
    frame.loc[frame["date"] > DAYS[-8], "y"] = np.nan
    frame["promo"] = frame["promo"].mask((frame["k"] == "b") & (frame["date"] > DAYS[-3]))
    panel = panel_of(frame)
    assert (panel.default_target, panel.lengths.tolist()) == ("y", [120, 118])
    assert_holds(panel, frame, ["k"], "y")


@pytest.mark.parametrize(
    ("name", "missing"), [("temperature", [117, 118, 119]), ("price", [119]), ("x", [9, 50, 119])]
)
def test_an_input_that_is_late_does_not_become_the_target(name, missing):
    frame = readings(k=["a"]).rename(columns={"y": "sales"})
    assert panel_of(frame.assign(**{name: frame["sales"].drop(missing)})).default_target == "sales"


def test_one_of_many_sensors_that_stops_does_not_become_the_target():
    frame = readings(k=["a"])
    frame = frame.assign(**dict.fromkeys("pqrsu", frame["y"] + 1), gas=frame["y"][:110])
    assert panel_of(frame).default_target == "y"


def test_a_plan_after_events_is_not_a_run_of_zeros():
    plan = pd.DataFrame({"date": pd.date_range("2024-04-30", periods=5), "promo": 1})
    sales = till(600, city=["A", "B"]).assign(promo=lambda frame: frame["date"].dt.day % 2)
    panel = panel_of(pd.concat([sales, plan.assign(city="A"), plan[2:].assign(city="B")]))
    found = table_of(panel)
    assert found["amount"].isna().tolist() == (found["date"] > DAYS[-1]).tolist()


def test_wide_tables_as_series():
    frame = readings(pd.date_range("2020-01-01", periods=90, freq="MS"), series=["AT", "DE"])[3:]
    down = frame.pivot(index="date", columns="series", values="y")
    across = down.T.rename(columns=lambda month: f"{month:%Y-%m}")
    frame = frame.rename(columns={"y": "value"})
    for wide in (down.reset_index(), across.reset_index()):
        assert list(panel_of(wide).values) == ["AT", "DE"]
        panel = panel_of(wide, wide="series")
        assert_holds(panel, frame, ["series"], "value")
        assert panel.first_periods.tolist() == [3, 0]
    keyed = across.rename(lambda geo: f"M,NR,{geo}").rename_axis("freq,unit,series\\TIME_PERIOD")
    eurostat = keyed.to_csv(sep="\t", na_rep=": ").encode()
    assert_holds(read(eurostat, Reading()), frame, ["series"], "value")


def test_the_disk_keeps_panels(opened, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SAVING_BYTES", 0)
    text = (
        readings(store=[1, 2], item=["a", "b"])[7:]
        .assign(w=lambda f: np.where(f["y"] > 1000, "u", "v"))
        .to_csv(index=False)
    )
    fresh = opened(text, timezone="Europe/Berlin")
    cache.cached.cache_clear()
    monkeypatch.setattr("forecasting.data.sources.read", None)
    saved = opened(text, timezone="Europe/Berlin")
    pd.testing.assert_frame_equal(table_of(saved), table_of(fresh))
    assert saved.labels.equals(fresh.labels)
    assert saved.stamps([0, 400]) == fresh.stamps([0, 400])


def test_real_panels(shared_data):
    for name, right in pd.read_json(shared_data / "panels" / "sets.json").items():
        path = shared_data / "panels" / f"{name}.csv.gz"
        frame = pd.read_csv(path, parse_dates=["time"]).rename(columns={"time": "date"})
        panel = load(resolve(path))
        assert list(panel.values) == [panel.default_target, *right["known"]]
        assert_holds(panel, frame, right["ids"], right["target"])


@pytest.mark.parametrize("second_start", ["1990-07", "1995-01"])
def test_series_that_are_declared_stay_apart_although_they_share_no_time(tmp_path, second_start):
    header = "@attribute name string\n@attribute start_timestamp date\n@frequency monthly\n@data\n"
    lines = f"T1:1990-01-01 00-00-00:1,2,3,4,5,6\nT2:{second_start}-01 00-00-00:11,12,13,14,15\n"
    (tmp_path / "a.tsf").write_text(header + lines)
    assert api.load(tmp_path / "a.tsf").lengths.tolist() == [6, 5]
    months = [*pd.date_range("1990", periods=6, freq="MS")]
    months += [*pd.date_range(second_start, periods=5, freq="MS")]
    table = pd.DataFrame({"month": months, "k": list("aaaaaabbbbb"), "v": np.arange(11) ** 2})
    assert api.load(table, ids=["k"]).lengths.tolist() == [6, 5]


@pytest.mark.parametrize("whole_rows_only", [False, True])
@pytest.mark.parametrize(
    ("columns", "shift"),
    [
        (["price", "next_price"], -1),
        (["next_price", "price"], -1),
        (["y", "price"], -3),
        (["price", "price_lag1"], 1),
        (["price", "week_ago"], 7),
    ],
)
def test_a_column_moved_in_time_is_not_the_default_target(columns, shift, whole_rows_only):
    price = pd.Series(100 + np.random.default_rng(0).normal(size=200).cumsum())
    table = pd.DataFrame({name: price.shift(shift * (name != "price")) for name in columns})
    table.insert(0, "date", pd.date_range("2022", periods=200))
    assert api.load(table.dropna() if whole_rows_only else table).default_target == "price"
