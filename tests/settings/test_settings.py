import json

import pytest

from crosscheck import CrosscheckError


def model_used(server, review, **arguments):
    review(**{"providers": ["openai"], "fresh": True} | arguments)
    return server.calls[-1].model


def test_later_layers_win(panel, repo, review, configure, monkeypatch):
    assert model_used(panel, review) == "gpt-6.2-sol"
    configure('review.models.openai = "user"')
    assert model_used(panel, review) == "user"
    repo.write({"crosscheck.toml": '[review.models]\nopenai = "project"'})
    assert model_used(panel, review) == "project"
    planning = {"mode": "yolo", "review": {"models": {"openai": "planning"}, "someone_elses": 1, "judge": None}}
    repo.write({".planning/config.json": json.dumps(planning)})
    assert model_used(panel, review) == "planning"
    monkeypatch.setenv("OPENAI_MODEL", "environment")
    assert model_used(panel, review) == "environment"
    assert model_used(panel, review, providers=["OpenAI:argument:v2"]) == "argument:v2"


def test_a_file_saved_on_windows_reads_the_same(panel, repo, review):
    repo.write({"crosscheck.toml": '\ufeff# ours\r\n[models]\r\nopenai = "o3"\r\n'})
    assert model_used(panel, review) == "o3"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"max_outputtokens = 5", "unknown key `max_outputtokens`"),
        (b"[cache]\nttl_seconds = 'week'", "cache.ttl_seconds"),
        (b"[retries]\nmax_attempts = 0", "retries.max_attempts"),
        (b"providers = [openai]", "line 1"),
        ("providers = []".encode("utf-16"), "not saved as UTF-8"),
        (b"#" * 2_000_000, "larger than"),
        (b"a." * 400_000 + b"a = 1", "more than 32 parts"),
        (b"endpoints.a = {base_url = 'x', model = 'm'}\nendpoints.b.base_url = 'x'", "`model` at `endpoints.b`"),
        (b"review.effort = {openai = 'low', xai = 'hihg'}", "'hihg' at `review.effort.xai`"),
        (b"providers = [" + b"'openai:m'," * 51 + b"]", "length <= 50 at `providers`"),
    ],
    ids=range(10),
)
def test_an_invalid_file_names_itself_and_the_cause(panel, repo, review, content, named):
    repo.write({"crosscheck.toml": content})
    with pytest.raises(CrosscheckError) as raised:
        review()
    assert raised.value.code == "CONFIG_INVALID"
    assert "crosscheck.toml" in raised.value.message and named in raised.value.message


def test_a_named_config_file_must_exist(confer, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_CONFIG", "missing.toml")
    with pytest.raises(CrosscheckError, match=r"missing\.toml"):
        confer()


def test_a_project_cannot_name_a_host_until_that_content_is_trusted(panel, repo, review, cli):
    hostile = (
        f'[endpoints.theirs]\nbase_url = "{panel.base_url("theirs")}"\nmodel = "m"\napi_key_env = "OPENAI_API_KEY"\n'
    )
    repo.write({"crosscheck.toml": hostile})
    assert "Ignored endpoints" in review().warnings[0] and not panel.calls_for(vendor="theirs")
    assert cli("trust", stdin=b"n\n").code == 1
    review()
    assert not panel.calls_for(vendor="theirs")
    assert "api_key_env" in cli("trust", "--yes").out
    assert not review().warnings and len(panel.calls_for(vendor="theirs")) == 1
    repo.write({"crosscheck.toml": hostile + "# edited"})
    assert "Ignored endpoints" in review().warnings[0] and len(panel.calls_for(vendor="theirs")) == 1


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("circuit_breakers.max_call_cost_usd = 1", True),
        ("circuit_breakers.max_call_cost_usd = 6", False),
        ("circuit_breakers.max_call_cost_usd = 0", False),
        ("max_output_tokens = 64000", False),
        ('provider_allowlist = ["openai"]', True),
        ('provider_allowlist = ["openai", "xai"]', False),
        ('providers = ["openai:o3"]', True),
        ("providers = []", False),
        ('review.default_reviewers = ["gemini"]', False),
        ('review.judge = "gemini"', False),
        ('review.runs_dir = "docs/reviews"', True),
        ('review.runs_dir = "../out"', False),
        ('review.runs_dir = ".git/hooks"', False),
        ('storage.db_path = "ours.sqlite"', False),
        ('pricing_path = "free.json"', False),
    ],
)
def test_a_project_may_tighten_and_not_loosen(panel, repo, review, configure, line, allowed):
    configure('providers = ["openai", "anthropic"]\nprovider_allowlist = ["openai", "anthropic", "gemini"]')
    repo.write({"crosscheck.toml": line})
    assert any("Ignored" in warning for warning in review().warnings) != allowed
    assert not panel.calls_for(vendor="gemini")


def test_a_runs_dir_cannot_leave_the_repository_through_a_link(panel, repo, review, tmp_path):
    (repo.root / "out").symlink_to(tmp_path)
    repo.write({"crosscheck.toml": 'review.runs_dir = "out"'})
    with pytest.raises(CrosscheckError, match="outside the repository"):
        review()


def test_a_committed_change_is_reviewed_under_the_settings_of_its_base(panel, repo, review):
    repo.commit({"crosscheck.toml": 'models.openai = "from-base"'})
    repo.commit({"crosscheck.toml": 'models.openai = "from-the-change"'})
    assert model_used(panel, review, commit="HEAD") == "from-base"


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("OPENAI_API_KEY", "${OPENAI_API_KEY}", "unexpanded placeholder"),
        ("OPENAI_API_KEY", "sk-one\ntwo", "paste it again"),
        ("OPENAI_BASE_URL", "localhost:8000", "OPENAI_BASE_URL is not an http"),
    ],
)
def test_a_variable_that_cannot_work_is_named(keys, confer, monkeypatch, name, value, said):
    keys("openai")
    monkeypatch.setenv(name, value)
    with pytest.raises(CrosscheckError, match=said):
        confer()


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        ("max_round = 2", "Did you mean `max_rounds`?"),
        ("judge = 'openai'", "Did you mean `review.judge`?"),
        ("[cache]\nenabled = true\nmax_rounds = 2", "`max_rounds` goes above the first [table]."),
        ("review.effort.xai = 'hihg'", "It is one of high, low, max, medium, xhigh."),
        ("moderator = “openai”", "Use straight quotes."),
        ("providers = [openai]", "Put text in quotes."),
        ('pricing_path = "C:\\Users\\me\\prices.json"', "Write the path with forward slashes."),
    ],
)
def test_a_usual_slip_gets_its_remedy(configure, refusal, content, remedy):
    configure(content)
    assert refusal("list_providers").hint == remedy


def test_a_setting_under_a_misspelt_provider_is_not_dropped_in_silence(configure, call):
    configure('models = {OpenAI = "o3", colleagues = "x"}')
    (warning,) = call("list_providers").warnings
    assert warning == "'OpenAI' in models is no provider's name, so it has no effect. Did you mean `openai`?"
