"""The installed server, through the official client on stdio and HTTP."""

import asyncio
import ipaddress
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import mcp_types as types
import pytest
from mcp import Client, ClientSession
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types.version import LATEST_PROTOCOL_VERSION, OLDEST_SUPPORTED_VERSION

import crosscheck
from crosscheck.server.app import MAX_MESSAGE_BYTES
from crosscheck.server.http import check_exposure
from tests.server.hosts import ask, command, over_http, until, until_ended

TOKEN = "a-dummy-token-for-tests"
HELLO = types.InitializeRequestParams(
    protocol_version=OLDEST_SUPPORTED_VERSION,
    capabilities=types.ClientCapabilities(),
    client_info=types.Implementation(name="test", version="1"),
)


@asynccontextmanager
async def oldest(transport):
    """The client's own handshake always offers a later revision."""
    async with transport as streams, ClientSession(*streams) as session:
        session.adopt(await session.send_request(types.InitializeRequest(params=HELLO), types.InitializeResult))
        await session.send_notification(types.InitializedNotification())
        assert session.protocol_version == OLDEST_SUPPORTED_VERSION
        yield session


@asynccontextmanager
async def newest(transport):
    async with Client(transport) as client:
        assert client.protocol_version == LATEST_PROTOCOL_VERSION and "`xc`" in client.instructions
        yield client


def post(url, content=None, **headers):
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO.model_dump(by_alias=True)}
    headers |= {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    body = {"content": content} if content else {"json": hello}
    return httpx2.post(url, headers=headers, verify=False, **body).status_code


@pytest.mark.parametrize("revision", [oldest, newest])
def test_on_stdio_with_no_keys_and_no_repository_it_still_answers_and_says_what_to_set(revision):
    async def run():
        async with revision(stdio_client(command(cwd=os.sep), sys.__stderr__)) as client:
            assert "confer" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await ask(client, "ping", echo="hi"))["pong"] == "hi"
            assert "ANTHROPIC_API_KEY" in (await ask(client, "confer", question="?"))["operator_hint"]

    asyncio.run(run())


def test_over_http_callers_of_both_revisions_get_their_own_jobs_and_web_pages_get_nothing(release, panel, allow_port):
    async def caller(revision, url):
        async with revision(streamable_http_client(url)) as client:
            running = await ask(client, "confer", question=revision.__name__, providers="openai")
            await until(lambda: len(panel.calls) == 2)
        release.set()
        async with revision(streamable_http_client(url)) as client:  # a job outlasts its connection
            return (await until_ended(client, running))["result"]["answers"][0]["response"]

    async def run(url):
        return await asyncio.gather(caller(oldest, url), caller(newest, url))

    with over_http(allow_port) as (process, url):
        assert url.startswith("http://127.0.0.1:")
        assert asyncio.run(run(url)) == ["openai on oldest", "openai on newest"]
        assert post(url, origin="http://localhost:6274") == 200
        assert (post(url, origin="https://example.com"), post(url, host="example.com")) == (403, 421)
        assert post(url, b" " * (MAX_MESSAGE_BYTES + 1)) == 413
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=20)[1]


def test_with_a_token_only_its_bearer_is_served(allow_port, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_HTTP_TOKEN", TOKEN)

    async def run(url):
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {TOKEN}"}, verify=False) as http,
            newest(streamable_http_client(url, http_client=http)) as client,
        ):
            return [tool.name for tool in (await client.list_tools()).tools]

    with over_http(allow_port, "--tools", "ping") as (_, url):
        assert set(asyncio.run(run(url))) == {"ping", "job"}
        assert {post(url), post(url, authorization=f"Bearer {TOKEN}x"), post(url, authorization=TOKEN)} == {401}
        assert post(url, authorization=f"Bearer {TOKEN}", host="build-box") == 200
        assert post(url, authorization=f"Bearer {TOKEN}", origin="https://example.com") == 403


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_beyond_loopback_a_token_is_required(address):
    check_exposure(ipaddress.ip_address(address), TOKEN)
    for token in (None, "short"):
        with pytest.raises(crosscheck.CrosscheckError, match="CROSSCHECK_HTTP_TOKEN"):
            check_exposure(ipaddress.ip_address(address), token)
