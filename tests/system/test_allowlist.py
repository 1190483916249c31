"""Decisions only: nothing here opens a connection or looks a name up."""

import posixpath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.system.allowlist import covers, may_connect, parse_url

ENTRIES = [parse_url("https://Docs.Example.com/guide/")]


def permits(url):
    try:
        return covers(ENTRIES, parse_url(url))
    except ValueError:
        return False


@pytest.mark.parametrize("rest", ["/guide", "/guide/", ":443/guide/a?b=../c#d", "/x/../guide/a", "/%67uide/a%2Fb"])
def test_an_entry_covers_what_is_below_it(rest):
    assert permits(f"https://DOCS.example.com{rest}")


@pytest.mark.parametrize(
    "url",
    [
        *("http://docs.example.com/guide", "https://docs.example.com:444/guide", "https://docs.example.com:0/guide"),
        *("https://docs.example.com.evil.test/guide", "https://xdocs.example.com/guide", "https://example.com/guide"),
        *("https://docs.example.com@evil.test/guide", "https://me@docs.example.com/guide", "docs.example.com/guide"),
        *("https://docs.example.com\\@evil.test/guide", "https://evil.test#@docs.example.com/guide"),
        *("https://dоcs.example.com/guide", "https://docs%2eexample.com/guide", "file:///guide", "https:///guide"),
        *(
            f"https://docs.example.com{path}"
            for path in (
                *("/", "/guides", "/Guide", "/guide%2Fa", "/?/guide/", "//guide", "/guide/../admin", "/guide/%2e%2E/a"),
                *("/guide/..%2fa", "/guide/%252e%252e/a", "/guide/..;/a", "/guide/..\\a", "/guide/a\r\nHost: x"),
            )
        ),
    ],
)
def test_look_alikes_are_not_covered(url):
    assert not permits(url)


@given(st.lists(st.sampled_from(["/", ".", "..", "%2e", "%2f", "%5c", "\\", "%25", "2e", "guide", "a"]), max_size=9))
def test_no_permitted_path_leaves_its_entry_once_a_server_decodes_it(pieces):
    url = "https://docs.example.com/guide/" + "".join(pieces)
    if permits(url):
        served = posixpath.normpath(unquote(unquote(parse_url(url).path)).replace("\\", "/"))
        assert f"{served}/".startswith("/guide/")


@given(st.text(st.sampled_from("htps:/[]@%.1af?#\\ é\n"), max_size=14))
def test_a_url_is_refused_or_reads_back_the_same(rest):
    try:
        url = parse_url(f"http://{rest}")
    except ValueError:
        return
    assert parse_url(str(url)) == url


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
        "::a00:1",
    ],
)
def test_an_inner_address_is_refused(address):
    assert not may_connect(ENTRIES, address, 443)


def test_a_public_address_or_a_named_one_is_accepted():
    assert all(may_connect(ENTRIES, each, 443) for each in ("93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"))
    named = [parse_url("https://10.0.0.5"), parse_url("http://localhost:3000"), parse_url("http://[FD00:0::1]")]
    assert all(may_connect(named, *each) for each in [("10.0.0.5", 443), ("::1", 3000), ("fd00::1", 80)])
    assert not any(may_connect(named, *each) for each in [("10.0.0.5", 80), ("10.0.0.6", 443), ("127.0.0.1", 443)])
