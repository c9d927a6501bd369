"""`formats` holds a link and an experiment file as each released format wrote them."""

import base64
import json
import zlib
from pathlib import Path

import pytest

from forecasting import api
from forecasting.config import migrations
from forecasting.config.experiment import Experiment
from forecasting.config.migrations import FORMAT_VERSION
from forecasting.config.options import flatten
from forecasting.errors import InputError

FORMATS = Path(__file__).parent / "formats"
CHOSEN = {"model": "lstm", "units": (16, 8), "lookback": 48, "step": 2, "delay": 3, "horizon": 4}
CHOSEN |= {"lags": (24,), "epochs": 3, "loss": "huber", "seeds": 2, "since": "2013-01-01"}


def link_to(values):
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(values).encode())).decode()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_links_and_files_of_every_format_open_whole(version):
    from_file = Experiment.from_json((FORMATS / f"experiment-{version}.json").read_bytes())
    assert Experiment.from_token((FORMATS / f"link-{version}.txt").read_text().strip()) == from_file
    assert from_file.data == "beijing"
    assert {name: flatten(from_file)[name] for name in CHOSEN} == CHOSEN


def test_a_short_file_written_by_hand_for_format_1_opens():
    window = {"target": "value", "features": ["value"], "lookback": 9}
    assert Experiment.from_json(json.dumps({"data": "sine", "window": window})).window.lookback == 9


def test_only_an_older_experiment_is_migrated(monkeypatch):
    def doubled(values):
        return values | {"format": 2, "training": {"epochs": 2 * values["training"]["epochs"]}}

    monkeypatch.setitem(migrations.EXPERIMENT_MIGRATIONS, 1, doubled)
    assert Experiment.from_json((FORMATS / "experiment-1.json").read_bytes()).training.epochs == 6
    present = api.describe("sine", epochs=3)
    assert Experiment.from_json(present.model_dump_json()) == present
    assert Experiment.from_token(present.token()) == present
    with pytest.raises(InputError, match="incomplete"):
        Experiment.from_json("{}")


def test_a_newer_format_is_refused_as_such():
    values = api.describe("sine").model_dump() | {"format": FORMAT_VERSION + 1, "unheard_of": 1}
    with pytest.raises(InputError, match="newer Lookback"):
        Experiment.from_json(json.dumps(values))
    with pytest.raises(InputError, match="newer Lookback"):
        Experiment.from_token(link_to(values))


@pytest.mark.parametrize(
    "text", ["[]", "3", '{"format": "2"}', '{"format": 0}', '{"format": true}']
)
def test_a_file_without_a_usable_format_is_refused(text):
    with pytest.raises(InputError, match=r"JSON object|'format'"):
        Experiment.from_json(text)
