"""Unchanged HTTP clients reach the proxy. No host here leaves loopback, even if one does not."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import ROOT

from assay.measure.backend.messages import Response
from assay.measure.backend.proxy import Proxy
from assay.measure.backend.routing import Routing
from assay.measure.backend.sockets import bypasses
from assay.prepare.runtimes.programs import provide
from assay.spec.backend import Backend

HOSTS = ["api.localhost", "127.0.0.2:8099"]
LISTED = [f"{scheme}://{host}/a?b=1" for scheme in ("http", "https") for host in HOSTS]
UNLISTED = ["https://other.localhost/", "http://127.0.0.2:8098/"]
PYTHON = {
    "urllib": "from urllib.request import urlopen\nget = lambda url: urlopen(url).read().decode()",
    "requests": "import requests\nget = lambda url: requests.get(url).text",
    "requests, with no variables": "import requests\ns = requests.Session()\n"
    "s.trust_env = False\nget = lambda url: s.get(url).text",
    "urllib3": "import urllib3\nget = lambda url: urllib3.request('GET', url).data.decode()",
    "httpx": "import httpx2\nget = lambda url: httpx2.get(url).text",
    "httpx, with its own transport": """
import asyncio, httpx2
new = lambda: httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport())
get = lambda url: asyncio.run(new().get(url)).text""",
    "aiohttp": """
import asyncio, aiohttp
async def fetch(url):
    async with aiohttp.request('GET', url) as reply:
        return await reply.text()
get = lambda url: asyncio.run(fetch(url))""",
}
EACH_IN_PYTHON = """
import sys
for url in sys.argv[1:]:
    try:
        print(get(url))
    except Exception as error:
        print("Assay:", type(error))
"""
BY_MODULE = """const get = (url) => new Promise((done, fail) => {
  const client = require(url.split(":")[0]);
  client.get(url, OPTIONS, (reply) => reply.on("data", (it) => done(`${it}`))).on("error", fail);
});"""
NODE = {
    "fetch": "const get = async (url) => (await fetch(url)).text();",
    "https": BY_MODULE.replace("OPTIONS", "{}"),
    "its own agent": BY_MODULE.replace(
        "OPTIONS", "{agent: new client.Agent({ca: require('tls').rootCertificates})}"
    ),
}
EACH_IN_NODE = """(async () => {
  for (const url of process.argv.slice(1)) console.log(await get(url).catch(() => "Assay:"));
})();"""


@pytest.fixture
def routed(tmp_path):
    refused = set()

    def echo(request):
        return Response(200, [], (request.origin + request.target).encode())

    with Proxy(HOSTS, echo, refused.add) as proxy:
        routing = Routing(Backend(hosts=HOSTS), proxy, tmp_path)

        def run(*argv, **env):
            env = routing.environment({"PATH": os.environ["PATH"], **env})
            done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, done.stderr
            return done.stdout.splitlines()

        yield SimpleNamespace(run=run, refused=lambda: refused | routing.refused(), proxy=proxy)
        assert proxy.failure is None


def check(routed, *command):
    lines = routed.run(*command, *LISTED, *UNLISTED)
    assert lines[: len(LISTED)] == LISTED
    assert ["Assay:" in line for line in lines[len(LISTED) :]] == [True, True]
    assert routed.refused() == {"other.localhost", "127.0.0.2:8098"}


@pytest.mark.parametrize("client", PYTHON)
def test_a_python_client_is_answered_for_listed_hosts_alone(routed, client):
    check(routed, sys.executable, "-c", PYTHON[client] + EACH_IN_PYTHON)


@pytest.mark.parametrize("client", NODE)
def test_a_node_client_is_answered_for_listed_hosts_alone(routed, client):
    node = provide(ROOT, "node").folder(ROOT) / "node"
    check(routed, node, "-e", NODE[client] + EACH_IN_NODE)


def test_a_projects_own_sitecustomize_still_runs(routed, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = 'mine'")
    source = "import sitecustomize; print(sitecustomize.MINE)"
    assert routed.run(sys.executable, "-c", source, PYTHONPATH=str(tmp_path)) == ["mine"]


def test_a_port_of_its_own_stands_for_a_host(routed):
    """Go sends nothing for loopback to a proxy, so it is given this address instead."""
    port = routed.proxy.listen("127.0.0.2:8099")
    source = PYTHON["urllib"] + EACH_IN_PYTHON
    lines = routed.run(
        sys.executable,
        "-I",
        "-c",
        f"import os; os.environ.clear()\n{source}",
        f"http://127.0.0.1:{port}/a",
    )
    assert lines == ["http://127.0.0.2:8099/a"]


def test_an_open_connection_to_the_backend_names_its_program(routed, tmp_path):
    port = routed.proxy.port  # any listener will do
    source = f"import socket; s = socket.create_connection(('127.0.0.1', {port})); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"HOME": str(tmp_path)}}
    with subprocess.Popen([sys.executable, "-c", source], **pipes) as child:
        child.stdout.readline()
        [found] = bypasses(str(tmp_path), [("api.localhost", port)], [])
        assert not bypasses(str(tmp_path), [("api.localhost", port + 1)], [])
        assert not bypasses("/another/server", [("api.localhost", port)], [])
        child.communicate(b"\n")
    assert (found.program[:6], found.address) == ("python", f"127.0.0.1:{port}")


def test_a_set_has_the_same_order_at_each_start(routed):
    source = "print(*set(map(str, range(30))))"
    assert routed.run(sys.executable, "-c", source) == routed.run(sys.executable, "-c", source)
