"""What a launch file declares and imports, read from its source, since the wheels have no `launch` to run it."""

import ast
import importlib.util
from pathlib import Path


def parsed(path):
    return ast.parse(Path(path).read_text())


def package_imports(tree):
    """The names that a module imports from ur5e_ik, each with its module and its name there."""
    return {
        alias.asname or alias.name: (node.module, alias.name)
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "ur5e_ik"
        for alias in node.names
    }


def definition(tree, name):
    """The function or class that a name means in a module, and the module that defines it. Else None."""
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return node, tree
    if name not in package_imports(tree):
        return None
    module, original = package_imports(tree)[name]
    spec = importlib.util.find_spec(module)
    return definition(parsed(spec.origin), original) if spec else None


def calls(node):
    """The calls of plain names under a node."""
    return [call for call in ast.walk(node) if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)]


def declared_arguments(tree, function="generate_launch_description"):
    """The launch arguments that a function declares, itself or through those that it calls."""
    if (found := definition(tree, function)) is None:
        return
    node, home = found
    for call in calls(node):
        if call.func.id == "DeclareLaunchArgument":
            yield call.args[0].value
        elif call.func.id != function:
            yield from declared_arguments(home, call.func.id)


def accepts(function, call):
    """Whether a function takes as many arguments as a call gives it, and their keywords."""
    parameters = function.args
    positional = [parameter.arg for parameter in parameters.posonlyargs + parameters.args]
    keywords = {keyword.arg for keyword in call.keywords}
    required = set(positional[len(call.args) : len(positional) - len(parameters.defaults)])
    for parameter, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
        if default is None:
            required.add(parameter.arg)
    known = {*positional[len(call.args) :], *(parameter.arg for parameter in parameters.kwonlyargs)}
    takes_the_positions = len(call.args) <= len(positional) or parameters.vararg is not None
    takes_the_keywords = keywords <= known or parameters.kwarg is not None
    return takes_the_positions and takes_the_keywords and required <= keywords


def broken_imports(tree):
    """The names from ur5e_ik that are gone, or that no longer take the arguments that the module gives them."""
    broken = []
    for name in package_imports(tree):
        node, _ = definition(tree, name) or (None, None)
        uses = [call for call in calls(tree) if call.func.id == name]
        if node is None or (isinstance(node, ast.FunctionDef) and not all(accepts(node, call) for call in uses)):
            broken.append(name)
    return broken
