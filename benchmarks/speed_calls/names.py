"""Which public names a case uses."""

import ast
import inspect
from importlib import import_module

from benchmarks.speed_calls.cases import Case, Group


def public(group: Group) -> dict[str, str]:
    """The module of each public name in the modules of a group."""
    homes: dict[str, str] = {}
    for short in group.modules:
        home = f"nucbook.{short}"
        members = vars(import_module(home))
        own = [name for name, item in members.items() if getattr(item, "__module__", "") == home]
        homes |= {name: home for name in members.get("__all__", own) if name[0] != "_"}
    return homes


def _nodes(code: str) -> list[ast.AST]:
    return list(ast.walk(ast.parse(inspect.cleandoc(code))))


def free(case: Case) -> set[str]:
    """The names that a case reads, and does not assign."""
    nodes = _nodes(case.setup) + _nodes(case.call)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    assigned |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {name.id for name in names} - assigned


def called(case: Case, group: Group) -> list[str]:
    """The public functions, classes and methods in the call of a case, in their order."""
    homes = public(group)
    # Without case and underscores, an object's name is that of its class.
    classes = {name.lower(): name for name in homes if name[0].isupper()}

    def label(node: ast.AST) -> str | None:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in homes:
                return name
            case ast.Call(func=ast.Name(id=name)) if name.replace("_", "") in classes:
                return classes[name.replace("_", "")]
            case ast.Call(
                func=ast.Attribute(
                    value=ast.Name(id=owner) | ast.Call(func=ast.Name(id=owner)), attr=method
                )
            ) if owner.replace("_", "").lower() in classes:
                return f"{classes[owner.replace('_', '').lower()]}.{method}"
        return None

    calls = [node for node in _nodes(case.call) if isinstance(node, ast.Call)]
    calls.sort(key=lambda call: (call.end_lineno, call.end_col_offset))
    labels = list(dict.fromkeys(filter(None, map(label, calls))))
    # A class is named once: by its methods, if the case calls any.
    return [name for name in labels if not any(x.startswith(f"{name}.") for x in labels)]
