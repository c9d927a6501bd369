"""A real two-node Ray cluster on loopback."""

import itertools
from dataclasses import replace

import pytest

from forecasting import api
from forecasting.runs.store.workspace import Store
from forecasting.worker.local import workers_at
from forecasting.worker.protocol import Point, Train
from tests.helpers import ENDLESS, QUICK, wave

pytestmark = pytest.mark.slow

ray = pytest.importorskip("ray")


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_worker_niceness", "0")  # Or other tests starve its workers.
        # With this off, Ray takes loopback for its address instead of looking for a network.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
        node = {"num_cpus": 1, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
        noticing = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
        head = node | {"include_dashboard": False, "_system_config": noticing}
        head |= {"resources": {"head": 1}}
        started = Cluster(initialize_head=True, head_node_args=head)
        started.add_node(**node)
        yield started
        ray.shutdown()
        started.shutdown()
        workers_at.cache_clear()


def test_a_search_survives_a_lost_node_with_the_same_scores_as_at_home(cluster, monkeypatch):
    experiment = api.describe(
        wave(), **QUICK | {"start": "last", "epochs": 4, "steps_per_epoch": 300}
    )
    settings = {
        "space": {"learning_rate": (1e-3, 3e-3, 1e-2), "seed": (0, 1)},
        "trials": 5,
        "folds": 1,
    }
    workers = workers_at(cluster.address)
    assert workers.size == 2
    # While the head's one core is reserved, every job runs on the node that will be lost.
    reservation = ray.util.placement_group([{"CPU": 1, "head": 1}])
    ray.get(reservation.ready())
    real_attempt, trainings_begun = workers._attempt, itertools.count()

    def lose_the_node_in_the_third_training(job, should_stop):
        if not isinstance(job, Train) or next(trainings_begun) != 2:
            yield from real_attempt(job, should_stop)
            return
        # This attempt cannot end before its node does, however fast the machine is.
        endless = job.training.changed(epochs=10_000, patience=None)
        for event in real_attempt(replace(job, training=endless), should_stop):
            yield event
            if isinstance(event, Point) and event.epoch >= 2 and cluster.worker_nodes:
                cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
                ray.util.remove_placement_group(reservation)

    monkeypatch.setattr(workers, "_attempt", lose_the_node_in_the_third_training)
    remote = api.search(experiment, ray=cluster.address, **settings)
    assert not cluster.worker_nodes
    assert next(trainings_begun) > settings["trials"]
    assert api.trials(remote) == api.trials(api.search(experiment, **settings))


def test_curves_are_live_and_stop_keeps_the_best_weights(cluster):
    def stop_once_it_has_learned(run):
        if any(point.epoch >= 2 for point in run.folder.curves()):
            Store().stop(run.id)

    run = api.train(api.describe(wave(), **ENDLESS), stop_once_it_has_learned, cluster.address)
    assert run.state == "stopped"
    resumed = api.train_longer(run, epochs=1)
    assert resumed.folder.curves()[0].validation < run.folder.curves()[0].validation / 2
