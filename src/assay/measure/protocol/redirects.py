"""Which redirects an MCP client follows. Its headers and body are meant for one origin."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import httpx2


@asynccontextmanager
async def stream(
    client: httpx2.AsyncClient,
    method: str,
    url: httpx2.URL,
    headers: dict[str, str],
    body: bytes | None,
) -> AsyncIterator[httpx2.Response]:
    """Yields the first response that is no redirect to follow."""
    request = client.build_request(method, url, headers=headers, content=body)
    for left in range(client.max_redirects, -1, -1):
        response = await client.send(request, stream=True, follow_redirects=False)
        async with aclosing(response):
            following = response.next_request
            if not (left and following and _is_the_same_request(request, following)):
                yield response
                return
        request = following


def target(response: httpx2.Response) -> httpx2.URL | None:
    """Returns where a redirect points, without the parts that may hold a credential."""
    following = response.next_request
    return following.url.copy_with(userinfo=b"", query=None, fragment=None) if following else None


def _is_the_same_request(sent: httpx2.Request, following: httpx2.Request) -> bool:
    old, new = sent.url, following.url
    is_upgrade = (old.scheme, old.port, new.scheme) == ("http", None, "https")
    return (
        following.method == sent.method
        and new.userinfo in (b"", old.userinfo)
        and (new.host, new.port) == (old.host, old.port)
        and (new.scheme == old.scheme or is_upgrade)
    )
