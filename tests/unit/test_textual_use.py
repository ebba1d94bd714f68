"""How fleet-tui builds on Textual."""

import ast
import functools
import importlib
import inspect
import pkgutil
from pathlib import Path

from textual.app import App
from textual.screen import Screen

import fleet_tui.ui
from fleet_tui.ui import textual_private
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.screens.page import Page

PACKAGE = Path(fleet_tui.__file__).parent
NAMED_TUPLE_API = {"_replace", "_asdict", "_fields", "_field_defaults", "_make"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_on_self(attribute):
    return isinstance(attribute.value, ast.Name) and attribute.value.id in ("self", "cls")


def nodes_outside_the_one_file(folder):
    """Yield each node of the folder's source with its file, leaving out `textual_private`."""
    for path in sorted(folder.rglob("*.py")):
        if path != Path(textual_private.__file__):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                yield path.name, node


def ui_classes():
    for found in pkgutil.walk_packages(fleet_tui.ui.__path__, "fleet_tui.ui."):
        module = importlib.import_module(found.name)
        for value in vars(module).values():
            if inspect.isclass(value) and value.__module__ == found.name:
                yield value


def ancestors_from(package, cls):
    return [base for base in cls.__mro__[1:] if base.__module__.startswith(f"{package}.")]


@functools.cache
def classes_in_source(module_name):
    tree = ast.parse(inspect.getsource(importlib.import_module(module_name)))
    return {node.name: node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}


@functools.cache
def private_members(cls):
    """Return the private names that a class's own source defines, or uses on `self`."""
    names = set()
    definition = classes_in_source(cls.__module__)[cls.__name__]
    for statement in definition.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names.update(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute) and is_on_self(node):
            names.add(node.attr)
    return {name for name in names if is_private(name)}


def imported_by(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def test_only_one_file_imports_private_names_of_textual():
    found = []
    for file, node in nodes_outside_the_one_file(PACKAGE):
        for name in imported_by(node):
            if name.startswith("textual.") and "._" in name:
                found.append(f"{file}: {name}")
    assert found == []


def test_only_one_file_of_the_ui_reaches_for_the_private_attributes_of_another_object():
    found = []
    for file, node in nodes_outside_the_one_file(PACKAGE / "ui"):
        if not isinstance(node, ast.Attribute) or is_on_self(node):
            continue
        if is_private(node.attr) and node.attr not in NAMED_TUPLE_API:
            found.append(f"{file}: {ast.unparse(node)}")
    assert found == []


def test_no_subclass_uses_or_replaces_a_private_member_of_textual():
    found = []
    for cls in ui_classes():
        for base in ancestors_from("textual", cls):
            shared = private_members(cls) & private_members(base)
            found += [f"{cls.__name__}.{name} is also {base.__name__}'s" for name in shared]
    assert found == []


def test_each_use_of_a_private_name_gives_its_reason():
    source = ast.parse(inspect.getsource(textual_private))
    for definition in source.body:
        if isinstance(definition, ast.FunctionDef | ast.ClassDef):
            _summary, _, reason = ast.get_docstring(definition).partition("\n\n")
            assert reason, definition.name


def test_a_screen_has_no_base_class_of_ours_but_page():
    screens = [cls for cls in ui_classes() if issubclass(cls, Screen)]
    assert len(screens) > 10
    for screen in screens:
        assert ancestors_from("fleet_tui", screen) in ([], [Page]), screen.__name__


def test_an_app_derives_straight_from_the_base_app():
    apps = [cls for cls in ui_classes() if issubclass(cls, App) and cls is not BaseApp]
    assert apps
    for app in apps:
        assert app.__bases__ == (BaseApp,), app.__name__
