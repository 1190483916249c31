import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.tools.targets.unwrapping import deliverable_in


@pytest.mark.parametrize(
    ("reply", "name", "content"),
    [
        ("Sure! Here is the file:\n\n```python\n  x\n```\n\nLet me know.", "a.py", "  x"),
        ("<deliverable>\n```json\n{}\n```\n</deliverable>", "a.json", "{}"),
        ('<deliverable>\n"""\n```\nx\n```\n"""\n</deliverable>', "a.py", '"""\n```\nx\n```\n"""'),
        ("```markdown\n# A\n```sh\nls\n```\n```", "a.md", "# A\n```sh\nls\n```"),
        ("```\n# A\n```", "a.md", "# A"),
        ("Here's the page:\n\n# A", "a.md", "# A"),
        ("```sh\nls\n```", "a.md", "```sh\nls\n```"),
        ("```\na\n```\nand\n```\nb\n```", "a.md", "```\na\n```\nand\n```\nb\n```"),
        ("```py\nx\n```", None, "```py\nx\n```"),
        ("Here it is: <deliverable>x = 1</deliverable>", "a.py", "x = 1"),
        ('````py\n"""\n```\n"""\n````', "a.py", '"""\n```\n"""'),
        ("```py\nx\n```\nRun it:\n```sh\nls", "a.py", None),
        ("It adds.\n\nThat is all.\n\n```py\nx\n```", "a.py", None),
        ("```py\nx", "a.py", None),
        ("<deliverable>\na\n</deliverable>\n<deliverable>\nb\n</deliverable>", "a.md", None),
    ],
)
def test_unwrapping(reply, name, content):
    assert deliverable_in(reply, name) == content


@given(st.lists(st.sampled_from(["```", "```py", "Here is:", "x </deliverable>", "", "  y", "~~~"])), st.booleans())
def test_whatever_is_between_the_tags_is_the_file(lines, talk):
    content = "\n".join(["first", *lines, "last"])
    assert (
        deliverable_in(f"{'Done.' * talk}\n<deliverable>\n{content}\n</deliverable>{' Bye.' * talk}", "a.py") == content
    )
