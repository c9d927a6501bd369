"""Reproduce the exported forecast with plain Keras, and train the network further.

python forecast.py       prints the forecast, one target to a line
python forecast.py 5     trains for 5 more epochs first

It needs keras (with any backend), numpy and pandas.
"""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import pandas as pd

HERE = Path(__file__).parent
settings = json.loads((HERE / "settings.json").read_bytes())
model = keras.saving.load_model(HERE / "model.keras")

table = pd.read_csv(HERE / "table.csv")  # time, target, then the scaled input columns
target = table.iloc[:, 1].to_numpy()
scaled = table.iloc[:, 2:].to_numpy("float32")
relative = np.float32([feature["relative_to_origin"] for feature in settings["features"]])
windows = pd.read_csv(HERE / "windows.csv")  # split, origin, then the baseline's forecasts


def examples(split: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The model's inputs, and the [windows, horizon] rows of their targets."""
    chosen = windows[windows["split"] == split]
    origins = chosen["origin"].to_numpy()[:, None]  # the last row that each window sees
    rows = origins + settings["input_offsets"]
    real = rows >= 0  # rows before the first one are padding
    values = scaled[rows.clip(0)] - relative * scaled[origins]
    inputs = {
        "window": values * real[..., None],  # [windows, samples, columns]
        "baseline": chosen.iloc[:, 2:].to_numpy(float),  # the network adds its correction to this
        "mask": real,
    }
    wanted = {tensor.name: inputs[tensor.name] for tensor in model.inputs}
    return wanted, origins + settings["target_offsets"]


if len(sys.argv) > 1:
    (train, train_rows), (held_out, held_out_rows) = examples("train"), examples("validation")
    model.compile(optimizer=keras.optimizers.Adam(1e-3), loss="mae")
    model.fit(
        train,
        target[train_rows],
        validation_data=(held_out, target[held_out_rows]) if len(held_out_rows) else None,
        epochs=int(sys.argv[1]),
        batch_size=128,
    )

future, _ = examples("future")
# Keras works in 32 bits, so the baseline is added outside it to keep every digit of a large value.
baseline = future["baseline"]
forecast = baseline + model.predict({**future, "baseline": 0 * baseline}, verbose=0)
if settings["never_negative"]:
    forecast = forecast.clip(0)
print(*forecast[0], sep="\n")
