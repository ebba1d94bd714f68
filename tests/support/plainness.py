"""Finds the lines that a tired reader would stumble over. `python -m tests.support.plainness PATH…` lists them."""

import ast
import sys
from pathlib import Path

PREDICATES = {"bool", "any", "all", "isinstance", "startswith", "endswith", "isdigit", "exists"}
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def is_condition(node):
    if isinstance(node, ast.Compare):
        return True
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.BoolOp):
        return is_condition(node.values[-1])
    if isinstance(node, ast.Call):
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        return name in PREDICATES
    return False


def is_repeated_by_a_flag(node):
    """Padding, such as `" " * width` or `[0] * len(rows)`, is fine. `["word"] * flag` and `"word" * flag` are not."""
    for repeated, times in ((node.left, node.right), (node.right, node.left)):
        if isinstance(times, ast.Constant):
            continue
        if isinstance(repeated, ast.JoinedStr):
            return True
        if isinstance(repeated, ast.Constant) and isinstance(repeated.value, str):
            return any(character.isalpha() for character in repeated.value)
        if isinstance(repeated, (ast.List, ast.Tuple)):
            return not isinstance(times, (ast.Call, ast.BinOp))
    return False


def fault_of(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Mult, ast.Add, ast.Sub)):
        if is_condition(node.left) or is_condition(node.right):
            return "arithmetic on a condition"
        if isinstance(node.op, ast.Mult) and is_repeated_by_a_flag(node):
            return "arithmetic on a condition"
    if isinstance(node, ast.AugAssign) and is_condition(node.value):
        return "arithmetic on a condition"
    if isinstance(node, ast.Subscript) and is_condition(node.slice):
        return "a condition as an index"
    if isinstance(node, ast.Assign):
        if len(node.targets) > 1:
            return "several assignments in a line"
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
            return "several assignments in a line"
    if isinstance(node, ast.IfExp) and any(isinstance(part, ast.IfExp) for part in (node.test, node.body, node.orelse)):
        return "a nested conditional"
    if isinstance(node, ast.Expr) and isinstance(node.value, (ast.IfExp, ast.BoolOp)):
        return "an expression in place of an if"
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        is_range = all(isinstance(operator, ORDERINGS) for operator in node.ops)
        is_all_equal = all(isinstance(operator, ast.Eq) for operator in node.ops)
        if not is_range and not is_all_equal:
            return "a chain of different comparisons"
    return None


def faults_in(source):
    """Return each fault as its line number and its kind."""
    found = [(node.lineno, fault) for node in ast.walk(ast.parse(source)) if (fault := fault_of(node))]
    return sorted(set(found))


def faults_under(path):
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return [f"{file}:{line}: {fault}" for file in files for line, fault in faults_in(file.read_text(encoding="utf-8"))]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(*faults_under(Path(argument)), sep="\n")
