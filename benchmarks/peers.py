"""A peer's forecast of one set, for `benchmarks.panels`. It runs in the peers' own environment.

peers.py classical|Theta|LSTM HISTORY.csv FACTS_AS_JSON OUT.csv
"""

import json
import sys

import pandas as pd

model, path, facts, out = sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), sys.argv[4]
ids, periods, season = facts["ids"], facts["periods"], facts["season"]
table = pd.read_csv(path, parse_dates=["time"])
frequency = pd.infer_freq(table["time"].drop_duplicates().sort_values().tail(20))
table["unique_id"] = table.groupby(ids).ngroup()
table = table.rename(columns={"time": "ds", facts["target"]: "y"})
history = table[["unique_id", "ds", "y"]].dropna(subset="y")

if model == "LSTM":
    from neuralforecast import NeuralForecast
    from neuralforecast.models import LSTM

    # Its defaults, with an input of three horizons. Known columns made orange-juice worse.
    network = LSTM(periods, 3 * periods, start_padding_enabled=True)
    forecaster = NeuralForecast([network], frequency)
    forecaster.fit(history)
    forecast = forecaster.predict()
else:
    from statsforecast import StatsForecast
    from statsforecast.models import MSTL, AutoETS, Theta

    classical = MSTL([24, 168]) if season == 24 else AutoETS(season)
    forecaster = StatsForecast([Theta(season) if model == "Theta" else classical], frequency, -1)
    forecast = forecaster.forecast(periods, history)

forecast.columns = ["unique_id", "time", "forecast"]
names = table[["unique_id", *ids]].drop_duplicates()
forecast.merge(names).drop(columns="unique_id").to_csv(out, index=False)
