"""The rules of docs/architecture.md that import-linter cannot hold, checked on the syntax tree of the source."""

import ast
import re
from functools import cache
from graphlib import TopologicalSorter

import pytest
from support import ROOT

from protocolkit.kinds import KINDS

KIND_PACKAGES = {f"protocolkit.kinds.{name.replace('-', '_')}" for name in KINDS}
# These are also the names of scales, assumptions, statistics or designs, so only a comparison with a kind is refused.
AMBIGUOUS_KIND_NAMES = {"accuracy", "correlation", "icc", "kappa", "mean", "proportion", "reference-interval"}
SPELLING_FUNCTIONS = {"startswith", "endswith", "partition", "rpartition", "split", "removeprefix", "removesuffix"}
METHOD_EXPRESSION = re.compile(r"method|safeguard|\.test\b")


@cache
def parse_modules():
    """Return the syntax tree of each module of the package, by its dotted name."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
        for path in sorted((ROOT / "protocolkit").rglob("*.py"))
    }


def list_imports(tree):
    """Return the modules that `tree` imports anywhere, inside functions and under TYPE_CHECKING too."""
    imports = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports must be absolute"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            imports.update(name if name in parse_modules() else node.module for name in names)
    return imports


def is_string(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def find_kind_references(tree):
    """Return the source of each import, string and comparison in `tree` that names a kind."""
    references = [name for name in list_imports(tree) if ".".join(name.split(".")[:3]) in KIND_PACKAGES]
    for node in ast.walk(tree):
        if is_string(node) and node.value in KINDS.keys() - AMBIGUOUS_KIND_NAMES:
            references.append(node.value)
        elif isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
            has_kind = any(re.search(r"(\bkind|\['kind'\])$", ast.unparse(operand)) for operand in operands)
            if has_kind and any(is_string(child) and child.value in KINDS for child in ast.walk(node)):
                references.append(ast.unparse(node))
    return references


def find_method_spelling_tests(tree):
    """Return the source of each expression in `tree` that looks at a part of a method id."""
    expressions = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in SPELLING_FUNCTIONS:
            if METHOD_EXPRESSION.search(ast.unparse(node.value)):
                expressions.append(ast.unparse(node))
        elif isinstance(node, ast.Compare) and is_string(node.left) and isinstance(node.ops[0], ast.In | ast.NotIn):
            is_method_id = re.search(r"method(_id)?$", ast.unparse(node.comparators[0]))
            if is_method_id:
                expressions.append(ast.unparse(node))
    return expressions


def test_modules_outside_kinds_name_no_kind():
    trees = {name: tree for name, tree in parse_modules().items() if not name.startswith("protocolkit.kinds")}
    assert {name: references for name, tree in trees.items() if (references := find_kind_references(tree))} == {}


def test_modules_test_no_method_id_spelling():
    assert {name: tests for name, tree in parse_modules().items() if (tests := find_method_spelling_tests(tree))} == {}


@pytest.mark.parametrize(
    ("find_violations", "source"),
    [
        (find_kind_references, "from protocolkit.kinds import roc"),
        (find_kind_references, "from protocolkit.kinds.roc.spec import METHODS"),
        (find_kind_references, "NAMES = ('survival',)"),
        (find_kind_references, "analysis.kind in ('icc', 'kappa')"),
        (find_kind_references, "result['kind'] == 'mean'"),
        (find_method_spelling_tests, "estimand.method.endswith('atanh')"),
        (find_method_spelling_tests, "'wald' in method"),
    ],
)
def test_architecture_check_with_violation_reports_it(find_violations, source):
    assert find_violations(ast.parse(source))


def test_imports_have_no_cycle():
    graph = {name: list_imports(tree) for name, tree in parse_modules().items()}
    order = list(TopologicalSorter(graph).static_order())  # a CycleError lists the modules of the cycle
    assert order.index("protocolkit.plan.model") < order.index("protocolkit.kinds") < order.index("protocolkit")


def test_modules_import_nothing_by_computed_name():
    dynamic_imports = re.compile(r"\b(import_module|find_spec|iter_modules|__import__)\(")
    assert [name for name, tree in parse_modules().items() if dynamic_imports.search(ast.unparse(tree))] == []
