"""The rendered manifests, run as local processes. Only addresses and mount paths are changed."""

import base64
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import spotcore
from helpers import ROOT, assert_same_tables, program, rendered, succeeds, tf_serving_commands
from servers import Process, free_port, health
from spotcore.core.errors import AccessError
from spotcore.scans.stain import Stain
from spotcore.study.engine import ScanHandle


class Cluster:
    def __init__(self, folder, objects, image_files):
        self.folder, self.objects, self.image_files = folder, objects, image_files
        self.ports = {}

    def port(self, pod, number):
        return self.ports.setdefault((pod, int(number)), free_port())

    def files(self, volume):
        for source in volume.get("projected", {}).get("sources", [volume]):
            if secret := source.get("secret"):
                data = self.objects["Secret", secret.get("name") or secret["secretName"]]["data"]
                yield from ((name, base64.b64decode(content)) for name, content in data.items())
            elif "configMap" in source:
                data = self.objects["ConfigMap", source["configMap"]["name"]]["data"]
                yield from ((name, content.encode()) for name, content in data.items())

    def template(self, kind, name):
        spec = self.objects[kind, name]["spec"]
        return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]

    def container(self, kind, name, which="containers"):
        """Its command and environment."""
        template = self.template(kind, name)
        (container,), root = template["spec"][which], self.folder / name
        volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
        mounts = {mount["mountPath"]: volumes.get(mount["name"], {}) for mount in container["volumeMounts"]}
        for path, volume in mounts.items():
            (root / path[1:]).mkdir(parents=True, exist_ok=True)
            for file, content in self.files(volume):
                (root / path[1:] / file).write_bytes(content)
        env = {}
        for source in container.get("envFrom", []):
            env |= self.objects["ConfigMap", source["configMapRef"]["name"]]["data"]
        for own in container.get("env", []):
            env[own["name"]] = (
                own.get("value")
                or template["metadata"]["labels"][own["valueFrom"]["fieldRef"]["fieldPath"].split("'")[1]]
            )
        listening = "|".join(str(port["containerPort"]) for port in container.get("ports", [])) or "none"

        def address(found):
            assert int(found[2]) in [port["port"] for port in self.objects["Service", found[1]]["spec"]["ports"]]
            return f"127.0.0.1:{self.port(found[1], found[2])}"

        def local(text):
            text = re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], text).replace("0.0.0.0", "127.0.0.1")
            text = re.sub(rf"(^|=)({listening})$", lambda found: f"{found[1]}{self.port(name, found[2])}", text)
            text = re.sub(
                rf"(^|=)({'|'.join(mounts)})\b", rf"\1{root}\2", re.sub(r"(spotcore-[\w-]+):(\d+)", address, text)
            )
            return str(self.image_files.get(text, text))

        first, *words = map(local, container["command"])
        programs = {
            "spotcore": [Path(sys.executable).with_name("spotcore")],
            "tensorflow_model_server": tf_serving_commands()[-1],
        }
        if first == "weed":  # a pod has all ports to itself
            words += [
                f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")
            ]
            words += [
                f"-s3.port.grpc={free_port()}",
                *(f"-{part}.localSocket={root}/{part}" for part in ("filer", "s3")),
            ]
        return [*(programs.get(first) or [program(first)]), *words], {key: local(value) for key, value in env.items()}

    def start(self, kind, name, which="containers"):
        command, env = self.container(kind, name, which)
        return Process(command, self.folder / f"{name}-{which}.log", env)

    def complete(self, *which):
        with self.start(*which) as job:
            assert job.process.wait(300) == 0, job.log.read_text()
        return job.log.read_text()


def test_the_development_overlay_runs_the_study_job(secrets, exported, simulated, analysed, tmp_path):
    objects = rendered(ROOT / "deploy/overlays/development") | rendered(ROOT / "deploy/study") | rendered(secrets)
    cluster = Cluster(tmp_path, objects, {"/opt/spotcore/model": exported / "saved_model/7"})
    cluster.complete("Deployment", "spotcore-tf-serving", "initContainers")
    with ExitStack() as stack:
        store = stack.enter_context(cluster.start("StatefulSet", "spotcore-store"))
        pods = {name: stack.enter_context(cluster.start(kind, name)) for kind, name in objects if kind == "Deployment"}
        command, env = cluster.container("Job", "spotcore-bucket")
        store.until(lambda: subprocess.run(command, env=env, capture_output=True).returncode == 0)
        del pods["spotcore-tf-serving"]  # not our container; ae-inference is ready only if it works
        assert len(pods) == 6
        for name, pod in pods.items():
            for kind in ("startupProbe", "readinessProbe", "livenessProbe"):
                probe = cluster.template("Deployment", name)["spec"]["containers"][0][kind]["grpc"]
                asked = cluster.port(name, probe["port"]), probe.get("service", "")
                pod.until(lambda asked=asked: health(*asked) == "SERVING")

        succeeds("store", "put", simulated[0], "studies/example", env=env)
        cluster.complete("Job", "spotcore-study")
        succeeds("store", "get", "results/example", "--out", tmp_path / "results", env=env)
        assert_same_tables(tmp_path / "results", analysed[1])
        assert "removed: 0" in cluster.complete("CronJob", "spotcore-clean")

        address = f"127.0.0.1:{cluster.port('spotcore-spot-model', 50051)}"
        with spotcore.Client(address, ca_file=secrets / "ca.crt", token_file=secrets / "token") as client:
            assert (
                len(client.detect(ScanHandle(simulated[0] / "control-1.tif", Stain.FLUORESCENT), "autoencoder").spots)
                > 200
            )
        assert "RunNetwork" in pods["spotcore-ae-inference"].log.read_text()
        with spotcore.Client(address, ca_file=secrets / "ca.crt") as client, pytest.raises(AccessError):
            client.plugins()
