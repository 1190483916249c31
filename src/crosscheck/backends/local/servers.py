"""The local servers. Every review builds these, so nothing here touches the network."""

from crosscheck.backends.backend import Backend
from crosscheck.backends.local.backend import LocalBackend
from crosscheck.backends.local.product import Product
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings
from crosscheck.system.http import Http

PRODUCTS = (
    Product(
        name="ollama",
        title="Ollama",
        port=11434,
        chat_path="/api/chat",
        host_variable="OLLAMA_HOST",
        sizes_window=True,
        to_start="start it with `ollama serve`",
        to_add_model="get one with `ollama pull`",
        to_widen="choose a model with a larger window",
    ),
    Product(
        name="lm_studio",
        title="LM Studio",
        port=1234,
        key_variable="LM_API_TOKEN",
        to_start="start version 0.4 or later with `lms server start`",
        to_add_model="get one with `lms get`",
        to_widen="load it with `lms load --context-length`",
    ),
    Product(
        name="llama_cpp",
        title="llama.cpp",
        port=8080,
        key_variable="LLAMA_API_KEY",
        to_start="start it with `llama-server -m MODEL`",
        to_add_model="give llama-server one with `-m`",
        to_widen="load it with a larger `--ctx-size`",
    ),
)

LOCAL_FLAGS = {product.flag: product.name for product in PRODUCTS}


def local_backends(settings: Settings, env: Environment, http: Http) -> list[Backend]:
    return [LocalBackend(product, settings, env, http) for product in PRODUCTS]
