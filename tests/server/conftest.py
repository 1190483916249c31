import threading

import pytest

from harness.model_server import Reply


@pytest.fixture
def release(panel, configure):
    """OpenAI answers only once this is set, and every call that waits for it becomes a job."""
    configure("job_wait_seconds = 0.05")
    event = threading.Event()

    def respond(call):
        if call.vendor == "openai":
            event.wait(60)
        return Reply(f"{call.vendor} on {call.user}")

    panel.respond = respond
    yield event
    event.set()
