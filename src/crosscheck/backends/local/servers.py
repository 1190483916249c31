"""The local servers."""

from crosscheck.backends.backend import Backend
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings
from crosscheck.system.http import Http

LOCAL_FLAGS = {"ollama": "ollama", "lm-studio": "lm_studio", "llama-cpp": "llama_cpp"}


def local_backends(settings: Settings, env: Environment, http: Http) -> list[Backend]:
    return []
