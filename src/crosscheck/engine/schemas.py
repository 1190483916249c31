"""JSON Schema in the small dialect that every vendor and MCP host accepts: no references, no unions."""

from typing import Any

import msgspec

Schema = dict[str, Any]


def input_schema(argument: object) -> Schema:
    """For one of a tool's arguments: optional fields stay optional."""
    return _plain(argument, strict=False)


def reply_schema(reply: type) -> Schema:
    """For constrained output, which needs every field required. We are more lenient when we read the reply."""
    return _plain(reply, strict=True)


def _plain(root: object, *, strict: bool) -> Schema:
    (schema,), definitions = msgspec.json.schema_components([root], ref_template="{name}")

    def convert(node: Schema) -> Schema:
        own = {key: node[key] for key in ("description", "default") if node.get(key) not in (None, [], "")}
        if own.get("default") is False:
            del own["default"]
        if strict:
            own.pop("default", None)
        if "anyOf" in node:
            return convert(next(option for option in node["anyOf"] if option.get("type") != "null")) | own
        if "$ref" in node:
            return convert(definitions[node["$ref"]] | {"description": None}) | own
        if "enum" in node:
            return {"type": "string", "enum": node["enum"]} | own
        if node["type"] == "array":
            return {"type": "array", "items": convert(node["items"])} | own
        if node["type"] == "object":
            properties = {name: convert(field) for name, field in node.get("properties", {}).items()}
            closed = {"properties": properties, "required": list(properties), "additionalProperties": False}
            lean = {"properties": properties, "required": node.get("required")}
            return {"type": "object"} | (closed if strict else {key: value for key, value in lean.items() if value})
        return {"type": node["type"]} | own

    return convert(schema)
