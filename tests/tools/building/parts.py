"""How the model server plays the parts in `orchestrate` and `create`."""

import re


def node(id_, *depends_on, **more):
    return {"id": id_, "task": f"Write {id_}.", "difficulty": "med", "depends_on": list(depends_on)} | more


def part(call):
    """The id of the node that is being run, or the name of the stage."""
    if subtask := re.search(r"<<<BEGIN SUBTASK \w+>>>\nid: (.*)", call.user):
        return subtask[1]
    if call.system.count("Several models have each done"):
        return "recombine"
    if call.purpose != "confer":
        return call.purpose
    return "plan" if call.wants("nodes") else "audit" if call.wants("items") else "scope"


def play(server, **replies):
    """Each is a Reply, or a function from the Call to one."""

    def respond(call):
        reply = replies.get(part(call))
        return reply(call) if callable(reply) else reply

    server.respond = respond
    server.calls.clear()


def asked(server, name):
    return [call for call in server.calls if part(call) == name]


def outside_fences(text):
    return re.sub(r"(?s)<<<BEGIN (\w+ \w+)>>>.*?<<<END \1>>>", "", text)
