"""What a vendor's JSON mode can and cannot express."""

import re


def may_be_refusal(status: int | None, body: object) -> bool:
    """Whether an error of no known kind could be about the schema. Many give no reason; some give a 500."""
    return status in (400, 422) or bool(re.search(r"(?i)schema|response_format|grammar", str(body)))


def has_free_keys(schema: object) -> bool:
    """Whether some object takes keys of the model's choosing. Strict modes would force it to be empty."""
    if isinstance(schema, list):
        return any(has_free_keys(item) for item in schema)
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "object" and schema.get("additionalProperties", "properties" not in schema):
        return True
    return any(has_free_keys(value) for value in schema.values())
