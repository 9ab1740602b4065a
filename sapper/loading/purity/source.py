"""What the source of a file can reach."""

import ast
import builtins
import math

from sapper.loading.python.program import live_nodes

# The names that may be imported, none of which keeps state or leads to the outside.
IMPORTS = {
    "__future__": {"annotations"},
    "collections": {"Counter", "defaultdict", "deque"},
    "collections.abc": {"Callable", "Iterable", "Mapping", "Sequence"},
    "dataclasses": {"dataclass", "field"},
    "fractions": {"Fraction"},
    "itertools": {"accumulate", "chain", "combinations", "islice", "pairwise", "permutations", "product"},
    "math": set(dir(math)),
    "sapper": {"BANK", "COIN", "Account", "View"},
    "statistics": {"fmean", "mean", "median"},
    "typing": {"TYPE_CHECKING", "Any", "ClassVar", "Final", "Literal", "Optional", "Union"},
}
_SAFE_BUILTINS = """abs all any bin bool chr classmethod dict divmod enumerate filter float frozenset int
    isinstance iter len list map max min next object ord pow print property range reversed round set slice
    sorted staticmethod str sum super tuple zip __name__"""
UNSAFE_BUILTINS = {
    name
    for name, value in (*vars(builtins).items(), ("__builtins__", None))
    if not (isinstance(value, type) and issubclass(value, BaseException))
} - set(_SAFE_BUILTINS.split())
# The interpreter's own attributes that don't begin with an underscore.
INTERNALS = ("gi_", "cr_", "ag_", "tb_", "f_back", "f_globals", "f_locals", "f_builtins")


def outside_reach(tree: ast.Module) -> str | None:
    """How the source might learn something that is not in the view."""
    nodes = list(live_nodes(tree))
    modules = {
        alias.asname or alias.name: alias.name
        for node in nodes
        if isinstance(node, ast.Import)
        for alias in node.names
    }
    # A module may be used only as `module.name`, so that it can't be passed around.
    dotted = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            loose_module = node.id in modules and id(node) not in dotted
            found = f"uses {node.id}" if node.id in UNSAFE_BUILTINS or loose_module else None
        else:
            found = _import(node) or _attribute(node, modules) or _unordered(node)
        if found:
            return f"{found} on line {getattr(node, 'lineno', 1)}"
    return None


def _import(node: ast.AST) -> str | None:
    if isinstance(node, ast.Import):
        unknown = [alias.name for alias in node.names if alias.name not in IMPORTS or "." in alias.name]
    elif isinstance(node, ast.ImportFrom):
        known = IMPORTS.get(node.module or "", ())
        unknown = [f"{node.module}.{alias.name}" for alias in node.names if alias.name not in known]
    else:
        return None
    return f"imports {unknown[0]}" if unknown else None


def _attribute(node: ast.AST, modules: dict[str, str]) -> str | None:
    if not isinstance(node, ast.Attribute):
        return None
    owner = node.value.id if isinstance(node.value, ast.Name) else None
    if not isinstance(node.ctx, ast.Load) and owner != "self":
        return f"sets {ast.unparse(node)}"
    private = node.attr.startswith("__" if owner == "self" else "_") and node.attr != "__init__"
    foreign = owner in modules and node.attr not in IMPORTS.get(modules[owner], ())
    return f"uses {ast.unparse(node)}" if private or foreign or node.attr.startswith(INTERNALS) else None


def _unordered(node: ast.AST) -> str | None:
    """Text hashes differently in each process, and so a set of it has another order in each."""
    if isinstance(node, ast.Set):
        members = node.elts
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("set", "frozenset"):
        members = node.args
    else:
        return None
    parts = [part for member in members for part in ast.walk(member)]
    has_text = any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in parts)
    return "has a set of text, whose order varies," if has_text else None


def keeps_values(tree: ast.Module) -> bool:
    """Whether any function but a constructor assigns to more than its local variables."""
    functions = [node for node in live_nodes(tree) if isinstance(node, ast.FunctionDef)]
    return any(
        isinstance(node, ast.Global | ast.Nonlocal)
        or (isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load))
        for function in functions
        if function.name not in ("__init__", "__post_init__")
        for node in ast.walk(function)
    )


def names_used(tree: ast.Module, method: str) -> set[str]:
    """The variables and attributes that a method names, or anything that it names in turn."""
    definitions: dict[str, list[ast.AST]] = {}
    for node in live_nodes(tree):
        if isinstance(node, ast.FunctionDef):
            definitions.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for name in _names(node, ast.Store):
                definitions.setdefault(name, []).append(node)
    used: set[str] = set()
    waiting = definitions.get(method, []).copy()
    while waiting:
        used |= (new := _names(waiting.pop(), ast.AST) - used)
        waiting += [node for name in new for node in definitions.get(name, ())]
    return used


def shares_data(tree: ast.Module, first: str, second: str) -> bool:
    """Whether two methods both name an attribute or a variable of the file's."""
    bodies = [tree.body, *(node.body for node in tree.body if isinstance(node, ast.ClassDef))]
    assignments = [node for body in bodies for node in body if isinstance(node, ast.Assign | ast.AnnAssign)]
    data = {name for node in assignments for name in _names(node, ast.Store)}
    for node in live_nodes(tree):
        if isinstance(node, ast.Global):
            data.update(node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            data.add(node.attr)
    return bool(data & names_used(tree, first) & names_used(tree, second))


def _names(tree: ast.AST, context: type[ast.AST]) -> set[str]:
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, context)
    }
