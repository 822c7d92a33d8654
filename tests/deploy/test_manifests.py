"""A real API server judges the manifests. No pod is started."""

import json
import secrets as random_text
import subprocess
from importlib.metadata import version

import pytest
import yaml

from helpers import ROOT, program, rendered
from servers import Process, free_port

OVERLAYS = sorted(path.name for path in (ROOT / "deploy/overlays").iterdir())
SERVICES = ["synth", "spot-model", "ae-inference", "array-segmentation", "matcher", "classifier"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory, secrets):
    folder, (client, peer, port) = tmp_path_factory.mktemp("cluster"), (free_port() for _ in range(3))
    (folder / "tokens.csv").write_text(f"{(token := random_text.token_hex())},tester,1,system:masters\n")
    etcd = [program("etcd"), f"--data-dir={folder}/etcd", f"--initial-cluster=default=http://127.0.0.1:{peer}"]
    etcd += [f"--{flag}-urls=http://127.0.0.1:{client}" for flag in ("listen-client", "advertise-client")]
    etcd += [f"--{flag}-urls=http://127.0.0.1:{peer}" for flag in ("listen-peer", "initial-advertise-peer")]
    flags = {
        "etcd-servers": f"http://127.0.0.1:{client}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": secrets / "tls.crt",
        "tls-private-key-file": secrets / "tls.key",
        "token-auth-file": folder / "tokens.csv",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "127.96.0.0/24",
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-account-key-file": secrets / "tls.crt",
        "service-account-signing-key-file": secrets / "tls.key",
    }
    access = [f"--server=https://127.0.0.1:{port}", f"--token={token}", f"--certificate-authority={secrets}/ca.crt"]

    def run(*words, text=None):
        command = [program("kubectl"), *access, "--warnings-as-errors", *map(str, words)]
        return subprocess.run(command, input=text, capture_output=True, text=True, env={"HOME": str(folder)})

    command = [program("kube-apiserver"), *(f"--{flag}={value}" for flag, value in flags.items())]
    with Process(etcd, folder / "etcd.log"), Process(command, folder / "api.log") as api:
        api.until(lambda: run("get", "--raw=/readyz").returncode == 0)
        assert run("apply", "-f", ROOT / "deploy/base/common/namespace.yaml").returncode == 0
        yield run


@pytest.mark.parametrize("folder", [*(f"overlays/{name}" for name in OVERLAYS), "study"])
def test_it_is_accepted_under_the_restricted_level(kubectl, folder):
    done = kubectl("apply", "--dry-run=server", "-k", ROOT / "deploy" / folder)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_secrets_are_accepted(kubectl, secrets):
    assert kubectl("apply", "--dry-run=server", "-k", secrets).stdout.count("created") == 4


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "PodSecurity"),
        ("readinessProbe", "readyProbe", "unknown field"),
    ],
)
def test_a_broken_manifest_is_not(kubectl, good, bad, complaint):
    text = yaml.safe_dump_all(rendered(ROOT / "deploy/overlays/production").values()).replace(good, bad, 1)
    done = kubectl("apply", "--dry-run=server", "-f", "-", text=text)
    assert done.returncode != 0
    assert complaint in done.stderr


@pytest.mark.parametrize("name", [*SERVICES, "tf-serving"])
def test_each_service_has_its_parts_and_they_select_it_alone(name):
    objects, own = rendered(ROOT / "deploy/overlays/production"), {"app.kubernetes.io/name": name}
    deployment, service, scaler, budget = (
        objects[kind, f"spotcore-{name}"]["spec"]
        for kind in ("Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget")
    )
    assert deployment["selector"]["matchLabels"] == service["selector"] == budget["selector"]["matchLabels"] == own
    assert (service["clusterIP"], scaler["scaleTargetRef"]["name"]) == ("None", f"spotcore-{name}")
    drain = sum(
        int(value) for key, value in objects["ConfigMap", "spotcore-settings"]["data"].items() if "DRAIN" in key
    )
    assert name == "tf-serving" or deployment["template"]["spec"]["terminationGracePeriodSeconds"] > drain


def selects(selector, labels):
    terms = [labels.get(key) == value for key, value in selector.get("matchLabels", {}).items()]
    for term in selector.get("matchExpressions", []):
        terms.append(
            {"Exists": term["key"] in labels, "In": labels.get(term["key"]) in term.get("values", [])}[term["operator"]]
        )
    return all(terms)


def test_the_network_policies_allow_just_the_intended_calls():
    objects = rendered(ROOT / "deploy/overlays/development") | rendered(ROOT / "deploy/study")
    policies = [own["spec"] for (kind, _), own in objects.items() if kind == "NetworkPolicy"]
    pods = {
        name.removeprefix("spotcore-"): own["spec"]["template"]["metadata"]["labels"]
        for (_, name), own in objects.items()
        if "template" in own.get("spec", {})
    }

    def passes(own, direction, side, other, port):
        rules = (
            rule for policy in policies if selects(policy["podSelector"], own) for rule in policy.get(direction, [])
        )
        peers = (peer for rule in rules if {"port": port} in rule["ports"] for peer in rule[side])
        return any("podSelector" in peer and selects(peer["podSelector"], other) for peer in peers)

    def callers(name, port):
        both = {
            caller: (passes(own, "egress", "to", pods[name], port), passes(pods[name], "ingress", "from", own, port))
            for caller, own in pods.items()
        }
        return {caller for caller, ways in both.items() if all(ways)}

    assert {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]} in policies
    dns = objects["NetworkPolicy", "dns"]["spec"]["egress"]
    assert dns == [{"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]}]
    assert callers("tf-serving", 8500) == {"ae-inference"}
    assert callers("store", 8333) == {*SERVICES, "study", "bucket"}
    assert all(callers(name, 50051) == {"spot-model", "study", "bucket"} for name in SERVICES)


def test_compose_is_accepted_and_publishes_on_loopback_only():
    command = [program("docker-compose"), "-f", ROOT / "docker/compose.yaml", "config", "--format", "json"]
    services = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["services"]
    assert {port["host_ip"] for own in services.values() for port in own.get("ports", [])} == {"127.0.0.1"}
    assert [services[f"spotcore-{name}"]["command"] for name in SERVICES] == [["serve", name] for name in SERVICES]
    objects = rendered(ROOT / "deploy/overlays/development")
    serving, store = (
        objects[key]["spec"]["template"]["spec"]["containers"][0]
        for key in (("Deployment", "spotcore-tf-serving"), ("StatefulSet", "spotcore-store"))
    )
    assert set(services["spotcore-tf-serving"]["entrypoint"]) <= set(serving["command"])
    assert ["weed", *services["spotcore-store"]["command"]] == store["command"]
    assert [services[f"spotcore-{name}"]["image"] for name in ("tf-serving", "store")] == [
        serving["image"],
        store["image"],
    ]


def test_the_images_have_the_packages_version():
    tags = {
        image["newTag"] for image in yaml.safe_load((ROOT / "deploy/images/kustomization.yaml").read_text())["images"]
    }
    assert tags == {version("spotcore")}
