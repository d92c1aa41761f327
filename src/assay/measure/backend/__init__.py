"""Records the HTTP services that a server wraps, and answers in their place.

server ──> proxy ──> masks ──> key ──> recordings <──> har
                                           └──> upstream, for a miss under `--record`

`routing` leads the server's clients to the proxy, and `sockets` finds those that go round it.
"""
