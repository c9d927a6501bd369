import hashlib
import hmac
import sqlite3
from contextlib import closing

import pytest

from forecasting import api
from forecasting.classroom import codes, overseeing, workspaces
from forecasting.classroom.workspaces import Classroom
from forecasting.data import sources
from forecasting.errors import InputError
from forecasting.runs.dispatcher import Dispatcher
from forecasting.runs.executing import execute
from forecasting.runs.store import queue
from forecasting.runs.store.database import Database
from forecasting.runs.store.migrations import DATABASE_MIGRATIONS
from forecasting.runs.store.records import Plan
from forecasting.runs.store.workspace import Store
from forecasting.runs.waiting import Waits
from forecasting.worker.local import local_workers
from tests.helpers import ENDLESS, QUICK, wait_for, wave

CSV = wave(200).to_csv(index=False).encode()


@pytest.fixture
def room(home):
    return Classroom(Database(home), "students", "teacher")


def student(room, nickname):
    room.join(f"token of {nickname}", "students", nickname)
    return room.member(f"token of {nickname}").store


def plan(data="sine", **options):
    return Plan(experiment=api.describe(data, **{"model": "baseline"} | options))


def train_next(room, limit=None):
    execute(run := queue.claim(room.database), room.database, local_workers(), limit)
    return run


def test_only_a_present_code_admits(room):
    for code in ("", "STUDENTS"):
        with pytest.raises(InputError, match="not the code"):
            room.join("token", code, "a")
    assert room.member("token") is None
    room.join("token", "students", "a")
    room.join("other", "teacher", "b")
    assert [room.member(token).teacher for token in ("token", "other")] == [False, True]
    assert Classroom(room.database, "next week", "teacher").member("token") is None


def test_nobody_reaches_anothers_runs_or_files(room):
    first, second = student(room, "a"), student(room, "b")
    source = first.upload("mine.csv", CSV)
    run = first.submit(plan(source))
    owners = Store(room.database).submit(plan())
    assert (second.runs(), second.uploads(), second.find(run.id), first.find(owners.id)) == (
        [],
        {},
        None,
        None,
    )
    for reach in (second.get, second.stop, second.delete, second.resume):
        with pytest.raises(InputError, match="no run"):
            reach(run.id)
    with pytest.raises(InputError, match="not in your workspace"):
        second.submit(run.plan)
    second.annotate(run.id, "taken", "")
    second.remove_upload(source)
    assert (first.get(run.id).state, first.get(run.id).name) == ("queued", "")
    assert sources.is_available(source)


def test_the_same_experiment_on_catalogue_data_trains_once(room):
    first, second, late = (student(room, name) for name in "abc")
    run = first.submit(plan())
    assert second.submit(plan()).id == run.id
    first.stop(run.id)
    assert (first.runs(), second.get(run.id).state) == ([], "queued")
    train_next(room)
    assert late.submit(plan()).scores == second.get(run.id).scores
    second.delete(run.id)
    assert late.get(run.id).scores
    late.delete(run.id)
    assert not run.folder.path.exists()


def test_runs_on_uploads_are_never_shared(room):
    stores = student(room, "a"), student(room, "b")
    assert len({store.submit(plan(store.upload("same.csv", CSV))).id for store in stores}) == 2


def test_the_queue_takes_turns(room):
    eager, second, third = (student(room, name) for name in "abc")
    a = [eager.submit(plan(seed=seed)).id for seed in range(3)]
    b = [second.submit(plan(seed=seed)).id for seed in (3, 4)]
    assert train_next(room).id == a[0]
    c = third.submit(plan(seed=5)).id
    places = queue.waiting(room.database)
    assert places == [b[0], c, a[1], b[1], a[2]]
    assert [train_next(room).id for _ in places] == places


@pytest.mark.slow
def test_baselines_and_forecasts_do_not_wait_for_a_full_queue(room):
    workers = local_workers()
    with closing(Dispatcher(room.database, workers)) as dispatcher:
        client = api.Client(student(room, "a"), workers, dispatcher)

        def finished(run):
            wait_for(lambda: client.store.get(run.id).state == "finished")
            return client.store.get(run.id)

        trained = finished(client.train(api.describe("sine", **QUICK | {"start": "scratch"})))
        dispatcher.waits.learn(trained, 1_000)  # Or the estimate would follow this machine's pace.
        endless = [
            student(room, f"s{seed}").submit(plan(model="gru", seed=seed, **ENDLESS))
            for seed in range(workers.size + 1)
        ]
        try:
            assert wait_for(lambda: dispatcher.waits.seconds_until(endless[-1].id)) > 60
            finished(client.submit(plan()))
            assert len(client.forecast(trained).table) == 1
            assert queue.waiting(room.database) == [endless[-1].id]
        finally:
            for run in reversed(endless):
                overseeing.stop(room.database, run.id)
            wait_for(lambda: queue.active(room.database) == ([], []))


def test_caps(room, monkeypatch):
    store = student(room, "a")
    endless = store.submit(Plan(experiment=api.describe("sine", **ENDLESS)))
    for seed in range(workspaces.MAX_ACTIVE_RUNS - 1):
        store.submit(plan(seed=seed))
    with pytest.raises(InputError, match="runs waiting or training"):
        store.submit(plan(seed=99))
    train_next(room, limit=1)
    assert "limit of 1 s" in store.get(endless.id).message
    monkeypatch.setattr(workspaces, "MAX_WORKSPACE_BYTES", len(CSV))
    with pytest.raises(InputError, match="holds at most"):
        store.upload("big.csv", CSV)


def test_the_teacher_sees_the_queue_and_the_leaderboard_and_can_stop_any_run(room):
    first, second = student(room, "a"), student(room, "b")
    first.submit(plan(baseline="naive"))
    first.submit(plan(baseline="constant"))
    second.submit(plan(baseline="linear"))
    for _ in range(3):
        train_next(room)
    board = [
        (name, row.run.experiment.model.baseline)
        for name, row in overseeing.leaderboard(room.database)
    ]
    assert board == [("b", "linear"), ("a", "constant")]
    shared, _ = first.submit(plan(seed=1)), second.submit(plan(seed=1))
    active = overseeing.active_runs(room.database)
    assert [(run.id, names) for run, names in active] == [(shared.id, ["a", "b"])]
    overseeing.stop(room.database, shared.id)
    assert {(s.get(shared.id).state, s.get(shared.id).message) for s in (first, second)} == {
        ("stopped", "Your teacher stopped it.")
    }


def test_the_teachers_reason_outlasts_the_end_of_a_training(room):
    store = student(room, "a")
    run = store.submit(plan())
    queue.claim(room.database)
    overseeing.stop(room.database, run.id, "too large")
    queue.finish(room.database, run.id, "stopped")
    assert store.get(run.id).message == "Your teacher stopped it: “too large”"


def test_the_teacher_sees_who_has_joined_and_who_uses_their_own_files(room):
    private, _ = student(room, "a"), student(room, "b")
    room.join("desk", "teacher", "t")
    private.submit(plan(private.upload("mine.csv", CSV)))
    train_next(room)
    private.submit(plan())
    seen = {s.nickname: a for s, a in overseeing.activities(room.database).items()}
    assert seen == {"a": overseeing.Activity(1, 1, 1), "b": overseeing.Activity(0, 0, 0)}


@pytest.mark.parametrize("again", ["Ada L", " ada  l ", "ＡＤＡ L", "Ada\u200b L"])
def test_a_nickname_is_given_once(room, again):
    student(room, "Ada L")
    with pytest.raises(InputError, match="already"):
        room.join("another browser", "students", again)


def test_leaving_frees_the_browser_and_a_personal_code_reopens_the_work(room):
    room.join("lab", "students", "a")
    first = room.member("lab")
    run = first.store.submit(plan())
    room.leave("lab")
    assert room.member("lab") is None
    room.join("lab", "students", "b")
    assert room.member("lab").store.runs() == []
    with pytest.raises(InputError, match="not the code"):
        room.join("home", "", personal_code=first.personal_code)
    with pytest.raises(InputError, match="nobody's personal code"):
        room.join("home", "students", personal_code="guess")
    room.join("home", "students", personal_code=f" {first.personal_code.upper()} ")
    assert room.member("home") == first
    assert room.member("home").store.runs() == [run]


def test_after_a_new_code_a_browser_keeps_its_workspace_only_under_the_same_name(room):
    stores = student(room, "a"), student(room, "b")
    later = Classroom(room.database, "next week", "teacher")
    later.join("token of a", "next week", "A")
    later.join("token of b", "next week", "somebody else")
    assert later.member("token of a").store == stores[0]
    assert later.member("token of b").store not in stores


def test_a_teachers_workspace_opens_only_with_the_teachers_code(room):
    room.join("desk", "students", "t")
    room.leave("desk")
    room.join("desk", "teacher", "t")
    teacher = room.member("desk")
    assert teacher.teacher
    with pytest.raises(InputError, match="nobody's"):
        room.join("lab", "students", personal_code=teacher.personal_code)


def test_wrong_codes_make_a_browser_and_then_everybody_wait(room, monkeypatch):
    def refusal(token, code):
        with pytest.raises(InputError) as raised:
            room.join(token, code, "a")
        return raised.value.message

    monkeypatch.setattr(codes, "monotonic", lambda: now)
    now = 0
    assert all("not the code" in refusal("one", "guess") for _ in range(codes.FREE_TRIES))
    assert "in 5 s" in refusal("one", "students")
    now = 5
    assert "not the code" in refusal("one", "guess")
    assert "in 10 s" in refusal("one", "guess")
    student(room, "undisturbed")
    for number in range(codes.MOST_WRONG_IN_A_MINUTE - 4):
        assert "not the code" in refusal(f"browser {number}", "guess")
    assert "in 55 s" in refusal("fresh", "guess")
    now = 66
    room.join("one", "students", "a")
    assert room.member("one").nickname == "a"


def test_a_member_of_format_1_keeps_the_workspace(home):
    home.mkdir()
    token, own = b"token", hashlib.sha256(b"token").hexdigest()
    with closing(sqlite3.connect(home / "runs.sqlite", isolation_level=None)) as db:
        for statement in (*DATABASE_MIGRATIONS[0], "PRAGMA user_version = 1"):
            db.execute(statement)
        given = hmac.new(token, b"students", "sha256").hexdigest()
        db.execute("INSERT INTO workspaces VALUES (?, 'a', ?)", (own, given))
    room = Classroom(Database(home), "students", "teacher")
    member = room.member("token")
    assert (member.nickname, member.store.workspace) == ("a", own)
    (home / "runs.sqlite").unlink()
    room.join("elsewhere", "students", personal_code=member.personal_code)
    assert room.member("elsewhere") == room.member("token") == member


def test_a_wait_is_what_the_runs_ahead_will_take_at_the_servers_pace(room):
    store = student(room, "a")
    done = store.submit(plan())
    train_next(room)
    ids = [store.submit(plan(seed=seed)).id for seed in (1, 2, 3, 4)]
    queue.claim(room.database)
    for limit, places, expected in (
        (None, 1, [1_000, 2_000, 3_000]),
        (None, 2, [0, 1_000, 1_000]),
        (300, 1, [300, 600, 900]),
    ):
        waits = Waits(limit)
        waits.learn(done, 1_000)
        waits.update(*queue.active(room.database), places)
        assert [waits.seconds_until(each) for each in ids[1:]] == pytest.approx(expected, abs=60)
