"""The store under damage, age and old SQLite. Nothing here trains a network."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from forecasting import api
from forecasting.classroom.workspaces import Classroom
from forecasting.config.migrations import FORMAT_VERSION
from forecasting.data import sources
from forecasting.errors import InputError
from forecasting.runs.store import database, migrations, queue
from forecasting.runs.store.database import Database
from forecasting.runs.store.errors import WriteFailed
from forecasting.runs.store.folder import RunFolder
from forecasting.runs.store.records import Plan
from forecasting.runs.store.workspace import Store
from tests.helpers import wave

FORMAT_1 = Path(__file__).parent / "homes" / "format-1"
NETWORK, SEARCH = "2707a0cff0", "37c5edfcd7"
CSV = wave(200).to_csv(index=False).encode()
LOSSES = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "overwritten": lambda file: file.write_bytes(b"no database " * 999),
    "cut": lambda file: file.write_bytes(file.read_bytes()[:6_000]),
    "scrambled": lambda file: file.write_bytes(
        file.read_bytes()[:4_096].ljust(file.stat().st_size, b"\xff")
    ),
}


def plan(data="sine", **options):
    return Plan(experiment=api.describe(data, model="baseline", **options))


def edit(home, sql, *values):
    with closing(sqlite3.connect(home / "runs.sqlite", isolation_level=None)) as db:
        db.execute(sql, values)


def seen_by(store):
    runs = [(r.id, r.name, r.note, r.state, r.message, r.data_name, r.plan) for r in store.runs()]
    return runs, list(store.uploads().items())


def age_uploads(home):
    for file in (home / "uploads").iterdir():
        os.utime(file, (0, 0))


@pytest.fixture
def old_home(home):
    return shutil.copytree(FORMAT_1, home)


def test_an_old_home_is_read_without_rewriting_its_runs(old_home):
    for run in Store().runs():
        assert run.plan.is_study or (run.setup.rows, run.result.ending) == (300, "finished")
    for file in FORMAT_1.glob("runs/*/*"):
        assert (old_home / file.relative_to(FORMAT_1)).read_bytes() == file.read_bytes()
    assert Store().database.query("PRAGMA user_version")[0][0] == FORMAT_VERSION


def test_an_old_run_on_a_long_file_keeps_the_series_that_it_took(old_home):
    file = old_home / "runs" / NETWORK / "setup.json"
    setup = json.loads(file.read_bytes())
    setup["reading"]["where"] = [["kind", "a"]]
    file.write_text(json.dumps(setup))
    assert Store().get(NETWORK).experiment.reading.where == (("kind", "a"),)


def test_each_line_of_a_resumed_study_is_migrated_from_its_own_format(old_home, monkeypatch):
    run = Store().get(SEARCH)
    run.folder.append("trials.jsonl", api.trials(run)[0].changed(number=2))
    marking = {"trials.jsonl": lambda trial, _: migrate(trial, _) | {"problem": "migrated"}}
    migrate = migrations.MIGRATIONS[1]["trials.jsonl"]
    monkeypatch.setitem(migrations.MIGRATIONS, 1, migrations.MIGRATIONS[1] | marking)
    assert {t.number: t.problem for t in api.trials(run)} == {0: "migrated", 1: "migrated", 2: ""}


def test_a_newer_file_is_refused_as_such(old_home):
    (old_home / "runs" / NETWORK / "result.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer Lookback"):
        _ = Store().get(NETWORK).result


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_database_is_rebuilt_with_everybodys_own_runs(loss, home):
    room = Classroom(Database(home), "students", "teacher")
    for nickname in "ab":
        room.join(nickname, "students", nickname)
    first, second = room.member("a").store, room.member("b").store
    private = first.submit(plan(first.upload("mine.csv", CSV)))
    queue.finish(room.database, queue.claim(room.database).id, "failed", "a reason")
    first.annotate(private.id, "best", "a note")
    shared, _ = first.submit(plan()), second.submit(plan())
    second.annotate(shared.id, "theirs", "")
    second.upload("never trained on.csv", CSV + b"\n")
    second.delete(second.submit(plan(seed=1)).id)
    first.stop(first.submit(plan(seed=2)).id)
    Store().submit(plan(seed=3))
    before = [seen_by(store) for store in (first, second, Store())]
    assert [len(runs) for runs, _ in before] == [3, 1, 1]

    LOSSES[loss](home / "runs.sqlite")
    age_uploads(home)
    queue.sweep(room.database)  # The server has been running all along.
    stores = room.member("a").store, room.member("b").store, Store()
    assert [seen_by(store) for store in stores] == before
    assert all(sources.is_available(source) for store in stores for source in store.uploads())


@pytest.mark.parametrize("loss", LOSSES)
def test_an_old_home_that_lost_its_database_goes_to_its_owner_alone(loss, old_home):
    LOSSES[loss](old_home / "runs.sqlite")
    age_uploads(old_home)
    runs = Store().runs()
    assert {run.id: run.state for run in runs} == {
        folder.name: "finished" for folder in FORMAT_1.glob("runs/*")
    }
    queue.sweep(Database(old_home))
    assert list(Store().uploads()) == [runs[0].experiment.data]
    assert sources.is_available(runs[0].experiment.data)
    room = Classroom(Database(old_home), "students", "")
    room.join("a", "students", "a")
    assert seen_by(room.member("a").store) == ([], [])


def test_an_old_home_once_opened_keeps_its_names_through_a_loss(old_home):
    before = seen_by(Store())
    (old_home / "runs.sqlite").unlink()
    assert seen_by(Store()) == before
    assert Store().get("network").note == "kept for every later version"


@pytest.mark.parametrize("listing", ["", "[]", '{"runs": [{"plan": []}], "holds": []}'])
def test_a_damaged_listing_costs_only_its_own_name(listing, old_home):
    Store()
    (old_home / "runs" / NETWORK / "listing.json").write_text(listing)
    (old_home / "runs.sqlite").unlink()
    assert {run.name for run in Store().runs()} == {"", "trees", "backtest", "search"}
    assert Store().get(NETWORK).state == "finished"


@pytest.mark.parametrize("change", ["plan = '{'", "plan = NULL", "plan = CAST(x'ff' AS TEXT)"])
def test_a_damaged_plan_in_a_row_is_read_from_the_folder(change, home):
    run = Store().submit(plan(wave(200)))
    edit(home, f"UPDATE runs SET {change}")
    age_uploads(home)
    queue.sweep(Database(home))
    assert Store().get(run.id).plan == run.plan
    assert sources.is_available(run.experiment.data)


@pytest.mark.parametrize("change", ["plan = '{}'", "state = 'odd'", "created = 'noon'"])
def test_an_invalid_row_breaks_no_other_and_can_be_deleted(change, home):
    store = Store()
    broken, sound = store.submit(plan()), store.submit(plan(seed=1))
    (broken.folder.path / "plan.json").unlink()
    edit(home, f"UPDATE runs SET {change} WHERE id = ?", broken.id)
    assert ([run.id for run in store.runs()], store.damaged()) == ([sound.id], [broken.id])
    assert (queue.claim(store.database).id, queue.claim(store.database)) == (sound.id, None)
    with pytest.raises(InputError, match=f"{broken.id} is damaged"):
        store.get(broken.id)
    store.delete(broken.id)
    assert (store.damaged(), broken.folder.path.exists()) == ([], False)


@pytest.mark.parametrize("lost", range(3))
def test_no_members_weights_go_missing_unnoticed(lost, tmp_path):
    folder = RunFolder(tmp_path)
    for member in (0, 2, 1, 0):
        folder.save_weights(member, {"w": np.full(1, member)})
    assert [weights["w"][0] for weights in folder.weights()] == [0, 1, 2]
    (tmp_path / f"weights-{lost}.npz").unlink()
    with pytest.raises(InputError, match=f"weights-{lost}.npz .* missing"):
        folder.weights()


@pytest.mark.parametrize(
    "lost", [["weights-0.npz"], ["weights-1.npz"], ["result.json", "weights-*"]]
)
def test_nor_do_those_of_an_old_run(lost, old_home):
    folder = RunFolder(old_home / "runs" / NETWORK)
    for file in [file for pattern in lost for file in folder.path.glob(pattern)]:
        file.unlink()
    with pytest.raises(InputError, match=r"weights-\d.npz .* missing"):
        folder.weights()


def test_a_run_lives_exactly_as_long_as_its_process_whatever_the_clock_says(home, monkeypatch):
    run = Store().submit(plan())
    claiming = (
        "from forecasting.runs.store import queue, workspace;"
        "queue.claim(workspace.Store().database); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", claiming], **pipes) as owner:
        owner.stdout.readline()
        monkeypatch.setattr(psutil.Process, "create_time", lambda _: 1.0)
        assert Store().get(run.id).state == "running"
        (home / "runs.sqlite").unlink()
        assert Store().get(run.id).state == "running"
        owner.kill()
    assert Store().get(run.id).state == "interrupted"
    assert Store().resume(run.id, here=True).state == "running"


def test_each_error_gives_its_own_cause(home, monkeypatch):
    store = Store()
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)

    def message(action, *arguments):
        with pytest.raises(InputError) as refusal:
            action(*arguments)
        return refusal.value.message

    def fill():
        with store.database.transaction() as db:
            db.execute("PRAGMA max_page_count = 1")
            db.execute("INSERT INTO workspaces (id, nickname) VALUES ('a', zeroblob(99999))")

    with store.database.transaction():
        locked = message(store.submit, plan())
    messages = {
        "locked. Close any other": locked,
        "syntax error. This is SQLite": message(store.database.query, "SELEKT"),
        "Make Lookback's home a folder": message(Database, home / "runs.sqlite" / "below"),
        "that you may read and write": WriteFailed(OSError(errno.EROFS, "Read-only")).message,
    }
    assert all(cause in text and "space" not in text for cause, text in messages.items()), messages
    assert "Free some disk space" in message(fill)


def test_no_statement_needs_a_recent_sqlite():
    """Syntax that came after 3.31, which is what Ubuntu 20.04 has."""
    recent = ("RETURNING ", "iif(", "ON CONFLICT DO", " STRICT", "DROP COLUMN", "sqlite_schema")
    for file in Path(database.__file__).parents[2].rglob("*.py"):
        assert not [syntax for syntax in recent if syntax in file.read_text("utf-8")], file


def test_a_run_is_found_by_the_title_that_the_app_shows():
    run = api.train(api.describe("random-walk", model="baseline"))
    assert Store().get(run.title).id == run.id
