"""HTTP requests to a bot, whether it runs in the test's loop or in a process of its own."""

import aiohttp

from tests.support.bot import INGEST_TOKEN


async def get(server, path, token=None):
    headers = {} if token is None else {"Authorization": f"Bearer {token}"}
    async with aiohttp.request("GET", server.url + path, headers=headers) as response:
        return response.status, await response.text()


async def push(server, records, token=INGEST_TOKEN):
    url, headers = f"{server.url}/repos/quill/records", {"Authorization": f"Bearer {token}"}
    async with aiohttp.request("POST", url, json=records, headers=headers) as response:
        return response.status


async def health(server):
    return [(await get(server, path))[0] for path in ("/healthz", "/readyz")]
