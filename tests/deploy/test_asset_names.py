"""The dashboards' queries, on a real Prometheus, for assets with awkward names."""

import json
import re
import subprocess
import time
from urllib.parse import urlencode

from tests.deploy.files import dashboards
from tests.deploy.grafana import interpolated
from tests.support.servers import Process, free_port, get, program

NAMES = ['12" tank', "Joe's", "north\\tank", "end\\", "a.b", "axb", "(a|b)+ [1] ^*?", "$5 {x}", 'x",y="z', "冷却塔"]


def test_each_query_finds_the_chosen_asset_and_no_other(tmp_path):
    queries = [t["expr"] for each in dashboards().values() for panel in each["panels"] for t in panel["targets"]]
    queries = [query for query in queries if re.search(r"\$\{?asset", query)]
    assert len(queries) > 50
    now_s = int(time.time())
    series = {
        (metric, "".join(re.findall(r'\w+="[^"]+",', labels)))
        for query in queries
        for metric, labels in re.findall(r"([\w:]+)\{(.*?)asset=", query)
    }
    samples = (
        f"{metric}{{{labels}asset={json.dumps(name, ensure_ascii=False)}}} {number * step} {now_s + 60 * step - 150}\n"
        for metric, labels in sorted(series)
        for number, name in enumerate(NAMES, 1)
        for step in range(1, 5)  # on both sides of now, for the queries of a counter's rise
    )
    (tmp_path / "samples").write_text("".join(samples) + "# EOF\n", encoding="utf-8")
    fill = [program("promtool"), "tsdb", "create-blocks-from", "openmetrics", tmp_path / "samples", tmp_path / "data"]
    subprocess.run(fill, check=True, capture_output=True)
    (tmp_path / "config").touch()
    address = f"127.0.0.1:{free_port()}"
    options = [f"--config.file={tmp_path}/config", f"--storage.tsdb.path={tmp_path}/data"]

    def values(query):
        status, text = get(f"http://{address}/api/v1/query?{urlencode({'query': query, 'time': now_s})}")
        assert status == 200, (query, text)
        return [float(each["value"][1]) for each in json.loads(text)["data"]["result"]]

    with Process([program("prometheus"), *options, f"--web.listen-address={address}"], tmp_path / "log") as server:
        server.wait_until(lambda: get(f"http://{address}/-/ready")[0] == 200)
        for query in queries:
            (unit,) = values(interpolated(query, NAMES[0]))
            for number, name in enumerate(NAMES, 1):
                found = [round(value / unit) for value in values(interpolated(query, name))]
                assert found == [1 if " / (" in query else number], (name, query)  # a ratio is the same for all
