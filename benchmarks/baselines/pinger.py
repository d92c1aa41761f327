"""A client that times calls to the server it starts, from first byte sent to last byte received.

Prints the median seconds for each size given.
"""

import json
import statistics
import subprocess
import sys
import time

CALLS = 21
PAUSE = 0.15  # a client waits on its model between calls

server = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
medians = []
for size in json.loads(sys.argv[1]):
    times = []
    for _ in range(CALLS):
        code = f"value = 'x' * {size // 2}"  # the reply holds it twice
        params = {"name": "run", "arguments": {"code": code}}
        line = {"jsonrpc": "2.0", "id": time.time_ns(), "method": "tools/call", "params": params}
        time.sleep(PAUSE)
        began = time.perf_counter()
        server.stdin.write(json.dumps(line).encode() + b"\n")
        server.stdin.flush()
        assert len(server.stdout.readline()) > size
        times.append(time.perf_counter() - began)
    medians.append(statistics.median(times))
server.stdin.close()
print(json.dumps(medians))
