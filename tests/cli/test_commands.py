import subprocess
import sys

import pandas as pd
import pytest

from forecasting import api
from forecasting.worker.local import local_workers

QUICK = "--lookback 12 --delay 1 --units 8 --epochs 2 --batch-size 32"


def counting(tmp_path, rows):
    pd.DataFrame({"value": range(rows)}).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def test_ten_rows_give_seven_windows(lookback, tmp_path):
    report = lookback(
        "windows", counting(tmp_path, 10), "--lookback 3 --delay 1 --split 100/0/0 --json"
    ).json
    assert report["shape"] == {"train": [7, 3, 1], "validation": [0, 3, 1], "test": [0, 3, 1]}
    assert report["first"] == {"input_rows": [0, 1, 2], "padded": 0, "target_rows": [3]}
    assert report["baselines"]["naive"] == {"validation": None, "test": None}


def test_a_year_of_hours_gives_8569_day_ahead_windows(lookback, tmp_path):
    options = "--lookback 168 --delay 1 --horizon 24 --split 100/0/0 --json"
    assert (
        lookback("windows", counting(tmp_path, 8_760), options).json["shape"]["train"][0] == 8_569
    )


def test_book_sales_reference(lookback, shared_data):
    options = "--split 80/20/0 --lookback 277 --min-history 12 --delay 1 --json"
    report = lookback("windows book-sales", options).json
    assert report["shape"]["train"] == [266, 277, 1]
    assert report["first"] == {"input_rows": list(range(12)), "padded": 265, "target_rows": [12]}
    assert report["baselines"]["naive"]["validation"] == pytest.approx(225.23, abs=0.005)
    assert report["baselines"]["seasonal"]["validation"] == pytest.approx(73.97, abs=0.005)


@pytest.mark.parametrize(
    ("options", "shape", "naive"),
    [
        ("--split 50/25/25 --lookback 720", [209_417, 120, 14], (2.438, 2.615)),
        ("--cuts 200000,300000 --lookback 1440", [198_422, 240, 14], (2.465, 2.580)),
    ],
)
def test_jena_references(lookback, shared_data, options, shape, naive):
    report = lookback("windows jena --row-order --step 6 --delay 144 --json", options).json
    assert report["shape"]["train"] == shape
    assert tuple(report["baselines"]["naive"].values()) == pytest.approx(naive, abs=0.0005)


def test_train_forecast_export_and_train_again_from_the_file(lookback, file, tmp_path):
    first = lookback("train", file, QUICK, "--json").json
    assert first["device"] in ("cpu", "gpu")
    assert first["verdicts"]["naive"] == "better"
    assert first["mae"]["test"] < first["baselines"]["naive"]["test"]
    assert first["run"] in lookback("runs").out

    assert lookback("forecast", first["run"], "--out", tmp_path / "next.csv").code == 0
    table = pd.read_csv(tmp_path / "next.csv")
    assert list(table) == ["time", "forecast", "lower", "upper"]
    assert table["time"].tolist() == ["2021-04-11T16:00:00"]

    assert lookback("export", first["run"], "--out", tmp_path / "out").code == 0
    assert (
        lookback("train", tmp_path / "out" / "experiment.json", "--json").json["mae"]
        == first["mae"]
    )
    again = lookback("export", first["run"], "--out", tmp_path / "out")
    assert (again.code, "already holds" in again.err) == (2, True)


def test_next_gives_consecutive_periods(lookback, file):
    rows = lookback("next", file, "--periods 5 --model baseline --refit --json").json["forecast"]
    assert [row["time"][11:13] for row in rows] == ["16", "17", "18", "19", "20"]


def test_options_override_a_preset(lookback):
    ran = lookback(
        "train --preset electricity-day-ahead --model baseline --baseline seasonal --json"
    )
    assert ran.json["mae"]["test"] == pytest.approx(94.8, abs=0.05)


def test_a_diverged_run_says_why(lookback, file):
    ran = lookback("train", file, QUICK, "--learning-rate 1000 --schedule constant --start scratch")
    assert (ran.code, "Lower the learning rate" in ran.out) == (1, True)


def test_backtest_and_search(lookback, file):
    backtest = lookback("backtest", file, "--model baseline --delay 6 --folds 3 --json").json
    assert len(backtest["folds"]) == 3
    assert backtest["verdicts"]["naive"] == "better"
    options = "--model baseline --baseline linear --vary lookback=2,48 --trials 5 --json"
    assert lookback("search", file, options).json["best"] == {"lookback": 48}


@pytest.mark.parametrize(
    ("command", "name"),
    [("datasets", "beijing"), ("models", "densenet-rnn"), ("presets", "jena-lstm")],
)
def test_listings(lookback, command, name):
    assert name in [line.split()[0] for line in lookback(command).out.splitlines()]
    assert name in lookback(command, "--json").json[command]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect nowhere.csv", "neither a file nor in the catalogue"),
        ("inspect sine --where oops", "NAME=VALUE"),
        ("windows sine --lookback 0", "lookback"),
        ("windows sine --lookback many", "lookback"),
        ("windows sine --split 70/30", "split"),
        ("windows sine --split 50/20/20", "add up to 100"),
        ("windows sine --target nope", "no column 'nope'"),
        ("windows sine --lookback 900000", "at most 5,000 samples"),
        ("windows sine --lookback 90000 --step 100", "training split is too short"),
        ("windows sine --lookback 5 --min-history 9", "cannot exceed"),
        ("train", "Name the data"),
        ("windows sine --holidays Narnia", "Give --holidays a country"),
        ("windows shop --targets units,nope", "no column 'nope'"),
        ("windows shop --known units", "both a target and known"),
        ("next sine --periods 3 --step 2", "Leave out --step"),
        ("next sine --periods 3 --horizon 4", "Leave out --horizon"),
        ("next sine --periods 0", "between 1 and"),
        ("next sine --periods 3 --model baseline --epochs 2", "--epochs has no effect"),
        ("next sine --periods 3 --model boosted-trees --batch-size 8", "--batch-size has no"),
        ("next sine --periods 3 --model baseline --level 70", "one of 50, 80"),
        ("train sine --model transformer", "Choose from rnn"),
        ("train sine --model dense --recurrent-dropout 0.2", "--recurrent-dropout does not apply"),
        ("train sine --model conv --lookback 10", "at least"),
        ("train sine --model lstm --units 1024,1024,1024", "limit"),
        ("train sine --learning-rate nan", "--learning-rate must be an ordinary number"),
        ("train sine --split 100/0/0", "validation rows"),
        ("train --preset nope", "no preset"),
        ("forecast nope", "no run 'nope'"),
        ("backtest bookstore-jobs --folds 30 --horizon 12", "fewer folds"),
        ("search sine --vary horizon=1,2", "cannot vary"),
        ("search sine --trials 0", "trials"),
        ("app --address 0.0.0.0", "needs --classroom"),
        ("app --classroom --join-code abc", "at least 6"),
    ],
)
def test_bad_input_exits_2_with_one_message(lookback, arguments, message):
    ran = lookback(arguments)
    assert (ran.code, ran.out, ran.err.count("Error:")) == (2, "", 1)
    assert message in ran.err
    assert not api.runs(), "it is refused before any training"


def test_asking_for_a_missing_gpu_gives_the_install_command(lookback):
    if local_workers().devices().gpus:
        pytest.skip("this machine has a GPU")
    ran = lookback("train sine --device gpu")
    assert (ran.code, "pip install" in ran.err) == (2, True)


def test_help_loads_nothing_heavy():
    check = "import sys, forecasting.cli.commands; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_a_letter_that_the_output_lacks_is_escaped(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("year,销量\n2020,1\n2021,5\n2022,3\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as in a pipe on Windows
    command = [sys.executable, "-m", "forecasting.cli", "inspect", tmp_path / "a.csv"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert rb"The default target is \u9500\u91cf." in printed
