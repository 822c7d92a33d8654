"""Load, faults and shutdown, with real processes."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import psutil
import pytest

import spotcore
from helpers import assert_refused, assert_same_tables, spotcore_command
from servers import Server, channel, environment, free_port, wait_for
from spotcore.api.v1 import classifier_pb2, classifier_pb2_grpc, common_pb2, common_pb2_grpc, synth_pb2, synth_pb2_grpc
from spotcore.client.status import from_status
from spotcore.core.errors import BusyError

STUDY_SERVICES = "spot-model", "matcher", "classifier"
GEL = synth_pb2.MakeGelRequest(plan={"spots": 3000})


def held_upload(own, release):
    def pieces():
        yield common_pb2.UploadRequest(data=b"held")
        release.result()

    return common_pb2_grpc.ObjectServiceStub(own).Upload.future(pieces(), 60)


@pytest.mark.parametrize("fault", ["replica", "store"])
def test_a_study_outlives_a_killed_replica_and_a_restarted_store(
    minio, simulated, analysed, tmp_path, monkeypatch, fault
):
    with (
        Server(tmp_path / "a", *STUDY_SERVICES, **minio.settings) as first,
        Server(tmp_path / "b", *STUDY_SERVICES, **minio.settings) as second,
        spotcore.Client(f"{first.address},{second.address}") as client,
        ThreadPoolExecutor(1) as pool,
    ):

        def restart():
            wait_for(lambda: first.events("call", code="UNAVAILABLE") or second.events("call", code="UNAVAILABLE"))
            minio.start()

        def kill():
            wait_for(lambda: first.metric("spotcore_calls_in_flight"))
            first.kill()

        def strike(stage, done, total):
            if fault == "store" and (stage, done) == ("Checking the scans", 1):
                minio.kill()
                struck.append(pool.submit(restart))
            elif fault == "replica" and (stage, done) == ("Sizing spots and noise", 1):
                struck.append(pool.submit(kill))

        struck = []
        monkeypatch.setenv("SPOTCORE_THREADS", "2")  # so that some scans are still to be uploaded
        spotcore.run_study(simulated[0] / "samples.csv", tmp_path / "out", engine=client, progress=strike)
        assert [own.result(0) for own in struck] == [None]
        assert not second.events("failed")
    assert_same_tables(tmp_path / "out", analysed[1])


def test_sigterm_loses_no_accepted_call(tmp_path):
    with Server(tmp_path, "synth", drain_delay_seconds=1) as server, channel(server.address) as own:
        calls = [synth_pb2_grpc.SynthServiceStub(own).MakeGel.future(GEL, 120) for _ in range(3)]
        with ThreadPoolExecutor(1) as pool:
            upload = held_upload(own, pool.submit(wait_for, lambda: server.events("draining") and not listens(server)))
            wait_for(lambda: server.metric("spotcore_calls_in_flight") + sum(call.done() for call in calls) >= 4)
            server.process.send_signal(signal.SIGTERM)
            wait_for(lambda: server.health() == "NOT_SERVING")
            assert server.health("liveness") == "SERVING"
        assert all(len(call.result().truth.x) > 2000 for call in calls)
        assert upload.result().object.sha256
        assert server.process.wait(60) == 0
        assert [json.loads(line)["event"] for line in server.log.read_text().splitlines()][-1] == "stopped"


def listens(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    return any(own.status == "LISTEN" and own.laddr.port == server.ports["port"] for own in sockets)


def test_waves_of_ten_times_the_capacity_are_refused_while_the_work_goes_on(tmp_path):
    with Server(tmp_path, "synth", capacity=3) as server, channel(server.address) as own:
        stub = synth_pb2_grpc.SynthServiceStub(own)
        for wave in range(1, 5):
            with ThreadPoolExecutor(1) as pool:
                release = pool.submit(wait_for, lambda wave=wave: len(server.events("call", code="BUSY")) == 30 * wave)
                held = [held_upload(own, release) for _ in range(3)]
                wait_for(lambda: server.metric("spotcore_calls_in_flight") == 3)
                assert server.health() == "SERVING"
                for call in [stub.MakeGel.future(GEL, 60) for _ in range(30)]:
                    assert call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
                    assert isinstance(from_status(call, ""), BusyError)
            assert all(call.result().object.sha256 for call in held)
            assert stub.MakePatches(synth_pb2.MakePatchesRequest(count=1), 60).inputs.data


@pytest.mark.parametrize("code", ["CANCELLED", "DEADLINE_EXCEEDED"])
def test_work_that_nobody_waits_for_stops(server, code):
    values = {"shape": [200, 50], "values": np.random.default_rng(0).normal(size=10_000)}
    endless = classifier_pb2.ClassifyRequest(values=values, labels=np.arange(200) % 2, permutations=100_000)
    with channel(server.address) as own:
        stub, metadata = classifier_pb2_grpc.ClassifierServiceStub(own), [("x-request-id", code)]
        replies = stub.Classify(endless, 600 if code == "CANCELLED" else 1.5, metadata)
        if code == "CANCELLED":
            assert next(replies).progress.total
            replies.cancel()
        wait_for(lambda: server.events("call", request_id=code, code=code), 60)
    assert server.metric("spotcore_calls_in_flight") == 0


def test_it_is_alive_but_not_ready_while_it_warms(tmp_path):
    with Server(tmp_path, "matcher", env={"NUMBA_CACHE_DIR": str(tmp_path / "cold")}, until="warming") as server:
        assert (server.health(), server.health("liveness")) == ("NOT_SERVING", "SERVING")


def test_what_cannot_start_or_be_reached_says_why(server, simulated, tmp_path):
    env = environment(store_folder=tmp_path)
    assert_refused(spotcore_command("serve", "synth", "--port", server.ports["port"], env=env), "in use")
    assert_refused(spotcore_command("serve", "synthesis", env=env), "matcher")
    assert_refused(spotcore_command("serve", env={**env, **environment(capacity="many")}), "SPOTCORE_CAPACITY")
    words = "detect", simulated[0] / "control-1.tif", "--out", tmp_path / "s.csv"
    dead = spotcore_command(*words, "--server", f"127.0.0.1:{free_port()}", env=environment(retry_seconds=0))
    assert dead.returncode == 75 and "UNAVAILABLE" in dead.stderr
    assert_refused(spotcore_command(*words, "--server", f"matcher={server.address}"), "spot-model=")
