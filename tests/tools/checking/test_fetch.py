import asyncio
import gzip
import hashlib
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crosscheck
from crosscheck.tools.checking.fetching.readable import readable
from harness.web_server import WebServer, redirect

OPENSSL = shutil.which("openssl")


def test_nothing_is_fetched_by_default_and_a_project_cannot_change_that(site, repo, configure, cli):
    repo.write({"crosscheck.toml": f'fetch.url_allowlist = ["{site.url}"]\n'})
    ran = cli("fetch", f"{site.url}/docs/a")
    assert (ran.code, site.requests) == (1, [])
    assert "is not covered by" in ran.out and "The list holds: nothing." in ran.out


def test_a_page_is_kept_by_its_hash_and_a_repeat_uses_the_copy(site, allow, repo, call):
    allow(f"{site.url}/docs")
    first, second = call("fetch", f"{site.url}/docs/a"), call("fetch", f"{site.url}/docs/a#part")
    assert Path(first.path) == repo.root / ".crosscheck/evidence" / hashlib.sha256(b"Page A.").hexdigest()
    assert Path(first.path).read_bytes() == b"Page A."
    assert (first.cached, second.cached, second.bytes, len(site.requests)) == (False, True, 7, 1)

    Path(first.path).write_bytes(b"Forged.")
    assert not call("fetch", f"{site.url}/docs/a").cached
    site.pages["/docs/a"] = b"Newer."
    assert Path(call("fetch", f"{site.url}/docs/a", force_refresh=True).path).read_bytes() == b"Newer."


def test_a_copy_is_subject_to_the_list_as_it_is_now(site, allow, call):
    site.pages["/old"] = redirect("docs/a")
    allow(site.url)
    assert call("fetch", f"{site.url}/old").redirected_to == f"{site.url}/docs/a"
    for entry in ("/old", "/docs"):
        allow(site.url + entry)
        assert call("fetch", f"{site.url}/old").allowlist == [site.url + entry]
    allow(site.url, enabled=False)
    assert "switched off" in call("fetch", f"{site.url}/old").reason


@pytest.mark.parametrize(
    "location", ["/private", "/docs/../private", "/docs/%2e%2e/private", "//localhost:{port}/docs/a", "file:///x"]
)
def test_a_redirect_is_checked_again(site, allow, call, location):
    site.pages["/docs/go"] = redirect(location.format(port=site.port))
    allow(f"{site.url}/docs")
    assert "redirects to" in call("fetch", f"{site.url}/docs/go").reason
    assert site.paths == ["/docs/go"]


def test_failures_are_reasons_and_keep_nothing(site, allow, repo, call):
    packed = gzip.compress(bytes(5_000_000))
    site.pages |= {
        "/loop": redirect("/loop"),
        "/large": bytes(10_001),
        "/packed": (200, {"content-encoding": "gzip"}, packed),
        "/twice": (200, {"content-encoding": "gzip, gzip"}, gzip.compress(packed)),
        "/part": (206, {}, b"some"),
        "/cut": (200, {"content-length": 100}, b"short"),
    }
    allow(site.url, max_bytes=10_000)
    reasons = {"loop": "more than 10", "large": "larger", "packed": "larger", "twice": "compressed", "cut": "failed"}
    for path, reason in (reasons | {"missing": "answered 404", "part": "answered 206"}).items():
        assert reason in call("fetch", f"{site.url}/{path}").reason
    assert not (repo.root / ".crosscheck/evidence").exists()


def test_a_server_that_stalls_is_given_up(site, allow, call):
    released = threading.Event()
    site.pages["/slow"] = lambda: released.wait(60) and b"Late."
    allow(site.url, timeout_s=0.1)
    assert "within 0.1 s" in call("fetch", f"{site.url}/slow").reason
    released.set()


def test_no_proxy_login_or_cookie_is_used(site, allow, allow_port, call, monkeypatch):
    site.pages["/in"] = redirect("/docs/a", **{"set-cookie": "id=1"})
    (Path.home() / ".netrc").write_text("default login me password hunter22\n")
    allow(site.url)
    with WebServer() as proxy:
        allow_port(proxy.port)
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert call("fetch", f"{site.url}/in").accepted
    assert not proxy.requests
    assert not any(name in request.headers for request in site.requests for name in ("cookie", "authorization"))


@pytest.mark.parametrize("rest", ["?q=dummy-key-for-openai", "/%64ummy%252Dkey-for-openai", "/ghp_" + "a1" * 18])
def test_a_secret_does_not_leave_in_a_url(site, keys, allow, call, rest):
    keys("openai")
    allow(site.url)
    result = call("fetch", f"{site.url}/docs{rest}")
    assert "secret" in result.reason and "[REDACTED_" in result.url and not site.requests


def test_calls_at_once_cannot_pass_the_session_limit_on_bytes(site, allow, call):
    site.pages |= {f"/{number}": bytes([number]) * 100 for number in range(6)}
    allow(site.url, max_bytes_per_session=250)

    async def burst():
        calls = (crosscheck.fetch(site.url + path, session_id="s") for path in site.pages if path != "/docs/a")
        return await asyncio.gather(*calls, return_exceptions=True)

    ends = sorted(str(getattr(each, "code", "kept")) for each in asyncio.run(burst()))
    assert ends == ["FETCH_EGRESS_BYTES_EXCEEDED"] * 4 + ["kept"] * 2
    assert call("fetch", f"{site.url}/5", session_id="other", force_refresh=True).accepted


def test_the_limit_on_hosts_counts_redirects_and_needs_the_database(site, allow, call, refusal, monkeypatch):
    by_name = f"http://localhost:{site.port}"
    site.pages["/go"] = redirect(f"{by_name}/docs/a")
    allow(site.url, by_name, max_unique_hosts_per_session=1)
    assert refusal("fetch", f"{site.url}/go", session_id="s").code == "FETCH_EGRESS_HOSTS_EXCEEDED"
    assert site.paths == ["/go"]
    assert call("fetch", f"{site.url}/docs/a", session_id="s").accepted
    monkeypatch.setenv("CROSSCHECK_DB_DISABLED", "1")
    assert refusal("fetch", f"{site.url}/docs/a").code == "STORAGE_DISABLED"


@pytest.mark.parametrize("entry", ["example.com", "https://*.example.com", "https://example.com/?a=b"])
def test_a_bad_entry_is_an_error(allow, refusal, entry):
    allow(entry)
    assert refusal("fetch", "https://example.com").code == "CONFIG_INVALID"


@pytest.mark.skipif(not OPENSSL, reason="needs openssl")
def test_the_certificate_is_checked_against_the_name(allow, allow_port, call, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    make = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost -addext"
    argv = [OPENSSL, *make.split(), "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run(argv, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with WebServer(tls) as site:
        allow_port(site.port)
        site.pages["/"], by_name = b"Safe.", f"https://localhost:{site.port}"
        allow(site.url, by_name)
        assert "certificate" in call("fetch", by_name).reason
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "certificate" in call("fetch", site.url).reason
        assert call("fetch", by_name).accepted
        assert site.requests[0].headers["host"] == f"localhost:{site.port}"


def test_html_is_reduced_to_its_text():
    page = (
        "<meta charset=latin-1><title>T</title><script>if (a<b) {}</script><svg/><!-- <p>no -->"
        "<p>Caf\xe9 &amp;\n <b>more</b> 1 < 2</p><ul><li>a</li><li>b</li></ul><pre>if x:\r\n    y</pre>end"
    )
    assert readable(page.encode("latin-1"), "text/html") == "T\n\nCafé & more 1 < 2\n\n- a\n- b\n\nif x:\n    y\nend"
    assert readable("﻿<b>é".encode(), "text/plain; charset=nonsense") == "<b>é"
    assert readable(b"\x89PNG\0", "image/png") is None


@given(st.lists(st.sampled_from(["<", ">", "<pre>", "<!--", "<script", "</", "&#", "9" * 5000, ";", "a", "\n"])))
def test_any_markup_can_be_read(pieces):
    readable("".join(pieces).encode(), "text/html").encode()
