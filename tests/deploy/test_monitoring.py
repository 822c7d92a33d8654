import json
import math
import re
import subprocess
from urllib.parse import quote

import yaml

from helpers import ROOT, program
from servers import Process, fetch, free_port

MONITORING = ROOT / "deploy/monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"][0]["rules"]


def test_promtool_accepts_the_settings_and_the_alerts_fire_as_intended():
    for words in (
        ["test", "rules", MONITORING / "alerts.test.yaml"],
        ["check", "config", ROOT / "docker/prometheus.yaml"],
    ):
        done = subprocess.run([program("promtool"), *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    for rule in RULES:
        assert rule["alert"] in (MONITORING / "alerts.test.yaml").read_text()
        assert rule["alert"] in (ROOT / "docs/kubernetes.md").read_text()


def prometheus(settings, folder, address):
    flags = f"--config.file={settings}", f"--storage.tsdb.path={folder}/data", f"--web.listen-address={address}"
    return Process([program("prometheus"), *flags], folder / "log", {"KUBERNETES_SERVICE_HOST": ""})


def test_prometheus_loads_the_settings_for_a_cluster(tmp_path):
    """Debian's promtool cannot, as it is built without Kubernetes discovery."""
    with prometheus(MONITORING / "prometheus.yaml", tmp_path, address := f"127.0.0.1:{free_port()}") as running:
        assert "SpotcoreDown" in running.until(lambda: fetch(f"http://{address}/api/v1/rules"))


def test_prometheus_answers_every_query_from_a_running_service(server, client, tmp_path):
    job = yaml.safe_load((ROOT / "docker/prometheus.yaml").read_text())["scrape_configs"][0]
    job |= {
        "scrape_interval": "500ms",
        "static_configs": [{"targets": [f"127.0.0.1:{server.ports['metrics_port']}"], "labels": {"service": "all"}}],
    }
    (tmp_path / "prometheus.yaml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"

    def answered(query):
        client.call("MakePatches", count=1)
        results = json.loads(fetch(f"http://{address}/api/v1/query?query={quote(query)}"))["data"]["result"]
        return any(math.isfinite(float(own["value"][1])) for own in results)

    queries = [
        target["expr"]
        for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]
        for target in panel["targets"]
    ]
    in_alerts = {name for rule in RULES for name in re.findall(r"spotcore_\w+", rule["expr"])}
    with prometheus(tmp_path / "prometheus.yaml", tmp_path, address) as running:
        for query in [*queries, *in_alerts]:
            running.until(lambda query=query: answered(query))
        assert not answered("spotcore_no_such_metric")
