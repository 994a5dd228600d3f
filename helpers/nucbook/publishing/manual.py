"""What autodoc lacks for the page of the package: types for short entries, and more links."""

import ast
import inspect
import textwrap

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode


def annotate_signature(
    app: Sphinx, kind: str, name: str, member: object, *_: object
) -> tuple[str, str] | None:
    """Put the types into the signature of a function whose docstring does not list them.

    They are read from the source, since Python would spell out ``ArrayLike`` over several lines.
    """
    function = getattr(member, "__func__", member)
    if not inspect.isfunction(function) or "Parameters\n" in (function.__doc__ or ""):
        return None
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    arguments = definition.args
    arguments.args = [given for given in arguments.args if given.arg not in ("self", "cls")]
    result = ast.unparse(definition.returns).strip("'") if definition.returns else ""
    return f"({ast.unparse(arguments)})", result


def link_class(
    app: Sphinx, env: BuildEnvironment, link: pending_xref, text: nodes.Element
) -> nodes.reference | None:
    """Link a class that a docstring names briefly, though another subpackage exports it."""
    name = link["reftarget"].rpartition(".")[2]
    found = [
        entry
        for full_name, entry in env.domaindata["py"]["objects"].items()
        if entry.objtype == "class" and not entry.aliased and full_name.endswith(f".{name}")
    ]
    if link["refdomain"] != "py" or len(found) != 1:
        return None
    return make_refnode(app.builder, link["refdoc"], found[0].docname, found[0].node_id, text)


def skip_bare_field(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """Leave out a named tuple's "Alias for field number 0". Its class describes the fields."""
    return str(member.__doc__).startswith("Alias for field number") or None


def keep_colons(
    app: Sphinx, kind: str, name: str, member: object, options: object, lines: list[str]
) -> None:
    """Napoleon takes what precedes a property's first colon for its type. Give it an empty one."""
    if kind == "property" and lines and lines[0]:
        lines[0] = f": {lines[0]}"
