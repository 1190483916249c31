import base64
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.engine.secrets import is_secret_file, mask
from harness.model_server import opinion
from tests.samples import AFTER, AWS_KEY, DIVISION, GITHUB_TOKEN, KEY_LINES, PRIVATE_KEY

RANDOM = "p8Xk2Qw9Lz4Rt7Vb1Nm5Hj3Fd6Gs0AcYe2Ui4Oo9"
TOKENS = [AWS_KEY, GITHUB_TOKEN, f"sk-ant-api03-{RANDOM}", f"sk-proj-{RANDOM}", f"xai-{RANDOM}", f"AIza{RANDOM[:35]}"]
TOKENS += [base64.b64encode(PRIVATE_KEY.encode()).decode(), f"dckr_pat_{RANDOM}", f"xapp-1-{RANDOM}"]
TOKENS += [f"sk_live_{RANDOM}", f"xoxb-1234-{RANDOM}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"]


@pytest.mark.parametrize(
    "template",
    [
        'password = "{}"',
        "DB_PASSWORD={}",
        "export API_KEY={}  # ours",
        "  client_secret: {}",
        '{{"accessToken": "{}"}}',
        "SECRET_KEY: str = '{}'",
        'config["api_key"] = "{}"',
        "aws_secret_access_key = {}\r",
        "//registry.example/:_authToken={}",
        "postgres://app:{}@db.example/app",
        "curl -H 'Authorization: Bearer {}'",
        "Server=db;User Id=app;Password={};Encrypt=true",
        "AccountName=shop;AccountKey={};EndpointSuffix=core.windows.net",
        "get('https://example.com/v1?api_key={}&page=2')",
        "docker run -e DB_PASS={} image",
        "<password>{}</password>",
        "define('DB_PASSWORD', '{}');",
        'os.getenv("SECRET_KEY", "{}")',
        "- name: DB_PASSWORD\n  value: {}",
        'ENCRYPTION_KEY = "{}"',
        '{{"auth": "{}"}}',
        '"{{\\"password\\": \\"{}\\"}}"',
        "Authorization: Basic {}",
        'İİİ password := "{}"',
    ],
)
def test_a_credential_is_masked_and_the_rest_of_its_line_kept(template):
    assert mask(template.format(RANDOM)) == template.format("[REDACTED_SECRET]")


@pytest.mark.parametrize(
    "code",
    [
        "token = next_token",
        "token = self.oauth2_tokens.v10",
        "password = request.form['password']",
        'password = os.environ["DB_PASSWORD_2"]',
        "token: OAuth2Credentials",
        'secret: "name-of-a-secret"',
        "max_token = 100000000",
        'tokenizer = "gpt2-large"',
        'url = f"postgres://{user}:{password}@host"',
        "https://example.com:8080/path@v2",
        'cache_key = "reports/2024/q3/summary-v2-final"',
        'fields = ("password", "address_line_12")',
        "connect(token=token_v12, retries=3)",
        "PASSWORD=${DB_PASSWORD_12}",
        "class='task-list-item-with-a-very-long-name-2'",
        'if line == "-----BEGIN PRIVATE KEY-----":\n    run(payload)\nelif line == "-----END PRIVATE KEY-----":',
    ],
)
def test_ordinary_code_is_left_exactly_as_it_is(code):
    assert mask(code) == code


@pytest.mark.parametrize("written", [PRIVATE_KEY, json.dumps(PRIVATE_KEY), PRIVATE_KEY.replace("\n", '\\n" +\n  "')])
def test_a_private_key_is_masked_however_it_is_embedded(written):
    assert not any(line[-12:] in mask(written) for line in KEY_LINES)


PIECES = st.sampled_from([*TOKENS, PRIVATE_KEY, f'password="{RANDOM}"', "token", "=", "://", "@"]) | st.text(max_size=6)


@given(st.lists(st.tuples(PIECES, st.sampled_from([" ", "\n", '"', "\r\n"])), max_size=8))
def test_masking_removes_every_token_keeps_every_line_and_is_final(pieces):
    text = "".join(piece + separator for piece, separator in pieces)
    masked = mask(text)
    assert not any(secret in masked for secret in TOKENS + KEY_LINES)
    assert masked.count("\n") == text.count("\n") and mask(masked) == masked


def test_secret_files_are_known_by_name():
    assert all(map(is_secret_file, [".env", "api/.env.production", "ID_RSA", "tls/server.key", ".aws/credentials"]))
    assert not any(map(is_secret_file, [".env.example", "id_rsa.pub", "secrets.py", "environment.ts", ".env.ts"]))


def test_no_secret_reaches_a_model_or_the_run_folder_and_each_is_a_finding(panel, repo, review):
    own_key = "dummy-key-for-gemini"
    repo.write(
        {
            ".env": "DB=hunter-two\n",
            "shop.py": f"{AFTER}A = '{AWS_KEY}'\nB = '{own_key}'\nK = '''{PRIVATE_KEY}'''\nEND = 1\n",
        }
    )
    panel.respond = lambda call: opinion(DIVISION) if (call.purpose, call.vendor) == ("review", "openai") else None
    result = review(intent=f"Uses {GITHUB_TOKEN}")
    left = json.dumps([call.body for call in panel.calls]) + Path(result.run_dir, "bundle.json").read_text()
    assert not any(secret in left for secret in ["hunter-two", AWS_KEY, own_key, GITHUB_TOKEN, *KEY_LINES])
    assert "   26 +|END = 1" in panel.calls[0].user
    assert [(each.file, each.line) for each in result.withheld] == [
        *(("shop.py", n) for n in (18, 19, 21)),
        (".env", None),
    ]
    own = [finding for finding in result.findings if finding.sources[0].reviewer == "crosscheck"]
    assert [(f.severity, f.status, f.open) for f in own] == [("high", "confirmed", True)] * 4


def test_a_change_inside_a_key_is_masked_though_its_header_is_out_of_sight(panel, empty_repo, review):
    lines = [f"{n:03}{KEY_LINES[0]}" for n in range(200)]
    key = PRIVATE_KEY.replace(KEY_LINES[0], "\n".join(lines))
    empty_repo.commit({"conf.txt": key})
    empty_repo.write({"conf.txt": key.replace(lines[100], "new" + lines[100])})
    review()
    assert KEY_LINES[0] not in panel.calls[0].user


def test_a_secret_that_was_already_there_is_masked_but_not_blamed_on_the_change(panel, empty_repo, review):
    empty_repo.commit({"a.py": f"KEY = '{AWS_KEY}'\n", ".env": "A=1\n"})
    empty_repo.git("mv", ".env", "settings.txt")
    empty_repo.write({"a.py": f"if True:\n    KEY = '{AWS_KEY}'\n"})
    result = review()
    assert (result.verdict, result.coverage.reviewed) == ("approve", ["a.py"])
    assert AWS_KEY not in panel.calls[0].user


def test_a_change_that_is_only_a_secret_file_needs_fixes_and_no_model(empty_repo, review):
    empty_repo.write({".env": "DB=hunter-two\n"})
    assert review().verdict == "needs-fixes"


@pytest.mark.parametrize(("content", "severity"), [("use flake", "low"), (f"export TOKEN={RANDOM}", "high")])
def test_a_file_that_is_often_committed_on_purpose_is_judged_by_its_content(empty_repo, review, content, severity):
    empty_repo.write({".envrc": content})
    assert [finding.severity for finding in review().findings] == [severity]


def test_confer_masks_too_and_says_so(panel, confer):
    result = confer(f"Is {AWS_KEY} valid?", context=f"+DB_PASSWORD={RANDOM}\n")
    assert not any(AWS_KEY in call.user or RANDOM in call.user for call in panel.calls)
    assert "masked" in result.warnings[0]


def test_a_secret_in_a_file_that_is_skipped_is_still_a_finding(panel, repo, review):
    repo.write({"package-lock.json": f'{{"resolved": "{GITHUB_TOKEN}"}}\n'})
    result = review()
    assert (result.verdict, result.findings[0].file) == ("needs-fixes", "package-lock.json")
    assert GITHUB_TOKEN not in Path(result.run_dir, "bundle.json").read_text()
