"""Writes docs/reference/ from the schema and the code. `make docs` runs it, and a test holds that it is current."""

import argparse
import dataclasses
import inspect
from pathlib import Path

import yaml

import protocolkit
from protocolkit.cli.main import build_parser
from protocolkit.protocol.schema import SchemaNode, load_schema
from protocolkit.record.verify import Verification
from protocolkit.review.findings import RULES

DOCS = Path(__file__).parent
TYPE_NAMES = {
    "string": "text",
    "integer": "whole number",
    "boolean": "true or false",
    "array": "list",
    "object": "keys",
}
ERRORS = {
    "schema": "The YAML or its shape is wrong: an unknown, repeated or missing key, or a value out of range.",
    "unknown-name": "A variable, level, analysis, estimate or citation does not exist. The nearest one is suggested.",
    "expression": "An expression is malformed or circular, or calls a function that the language lacks.",
    "wrong-type": "A variable cannot bear its analysis, or an estimate its claim: the mean of an ordinal score, say.",
    "impossible-assumption": "`assume` gives no effect, a wrong-sided one, or values that cannot occur together.",
    "unclustered-method": "A method has no valid form for rows that share a participant.",
}


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def format_page(title, *parts):
    return "\n\n".join([f"# {title}", "<!-- Written by `make docs`. -->", *parts]) + "\n"


def iter_key_rows(schema_node, prefix=""):
    for key, part in schema_node.get_properties().items():
        name = prefix + key
        if part.get("enum") and key != "kind":
            value = ", ".join(f"`{choice}`" for choice in part.get("enum"))
        else:
            value = " or ".join(TYPE_NAMES.get(kind, kind) for kind in part.types)
        if (default := part.get("default")) is not None:
            value += f"; default `{str(default).lower()}`"
        yield [f"`{name}` (required)" if key in schema_node.required else f"`{name}`", value, part.get("description")]
        yield from iter_key_rows(part, f"{name}.")
        for keyword, step in (("additionalProperties", ".NAME."), ("items", "[].")):
            if child := part.get_child(keyword):
                yield from iter_key_rows(child, name + step)


def build_keys_page():
    introduction = "`NAME` is yours to choose, and `[]` is an entry of a list. Each [kind](kinds.md) adds keys."
    return format_page(
        "Keys of a protocol",
        introduction,
        format_table(["key", "value", "meaning"], iter_key_rows(SchemaNode.from_file("protocol.json"))),
    )


def list_estimate_rows(kind, analyses):
    """Return a row for each estimate of `kind`. Names that differ only in a variable, group or level share one."""
    rows_by_name = {}
    for analysis in analyses:
        for name, estimand in analysis.estimands.items() if analysis.kind == kind else ():
            stem, _, rest = name.partition(".")
            gives = {"interval": "value and interval", "value": "value", "test": "test"}[estimand.gives]
            null = "" if estimand.null is None else f"{estimand.null:g}"
            rows_by_name.setdefault(f"{stem}.…" if rest else stem, [f"`{name}`: {estimand.label}", gives, null])
    return [[f"`{name}`", *cells] for name, cells in rows_by_name.items()]


def build_kinds_page():
    paths = sorted((DOCS.parent / "tests/kinds/contract").glob("*.yaml"))
    analyses = [analysis for path in paths for analysis in protocolkit.load(path).plan.analyses.values()]
    parts = [
        "Which estimates an analysis gives depends on its keys and on the types of its variables; `check` suggests the "
        "nearest. `…` stands for a variable, group or level. Shared keys are under [`analyses.NAME`](keys.md)."
    ]
    for kind in load_schema("protocol.json")["$defs"]["analysis"]["properties"]["kind"]["enum"]:
        schema_node = SchemaNode.from_file(f"kinds/{kind}.json")
        parts += [
            f"## {kind}",
            schema_node.get("description"),
            format_table(["key", "value", "meaning"], iter_key_rows(schema_node)),
        ]
        parts.append(
            format_table(["estimate", "for example", "gives", "no effect"], list_estimate_rows(kind, analyses))
        )
    return format_page("Kinds of analysis", *parts)


def build_rules_page():
    examples = yaml.safe_load((DOCS / "rule-examples.yaml").read_bytes())["rules"]

    def format_inline_yaml(change):
        return (
            "`"
            + yaml.safe_dump(change, default_flow_style=True, sort_keys=False, width=999)[1:-2].replace(
                "null", "(absent)"
            )
            + "`"
        )

    parts = [
        "An error stops every command. A warning that remains is printed under Limitations. `accepted: {RULE: reason}` "
        "turns it into a note, and the documents print the reason.",
        "## Errors",
        format_table(["rule", "when"], [[f"`{name}`", when] for name, when in ERRORS.items()]),
        "## placeholder",
        "Warning. A text still holds the word `TODO`. It cannot be accepted, and `lock` refuses it.",
        "## checklist-item",
        "Note. The protocol does not yet answer an item of the design's reporting guideline. The note names the key.",
    ]
    for name, rule in RULES.items():
        points = {"Effect": rule.bias, "Remedy": rule.remedy}
        if name in examples:
            points |= {
                "Trips it": format_inline_yaml(examples[name]["trips"]),
                "Does not": format_inline_yaml(examples[name]["passes"]),
            }
        parts += [f"## {name}", f"{rule.severity.capitalize()}. {rule.when}"]
        parts.append("\n".join(f"- {word}: {text}" for word, text in points.items()))
    return format_page("Rules of the review", *parts)


def build_commands_page():
    (choices,) = (
        action.choices for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    parts = ["Exit status: 0 done (warnings included), 1 a problem in your files, 2 a wrong call, 130 interrupted."]
    for name, parser in choices.items():
        usage = " ".join(parser.format_usage().split()[1:]).replace(" [-h]", "")
        rows = [
            [f"`{action.option_strings[-1] if action.option_strings else action.metavar}`", action.help]
            for action in parser._actions[1:]
        ]
        parts += [f"## {name}", parser.description, f"`{usage}`", format_table(["argument", "meaning"], rows)]
    return format_page("Commands", *parts)


def iter_member_rows(owner, names):
    for name in names:
        member = getattr(owner, name)
        if isinstance(member, property):
            yield [f"`{name}`", inspect.getdoc(member) or ""]
        elif inspect.isfunction(member):
            signature = inspect.signature(member)
            annotated = list(signature.parameters.values())[inspect.isclass(owner) :]
            parameters = [parameter.replace(annotation=parameter.empty) for parameter in annotated]
            return_type = str(signature.return_annotation).rpartition(".")[2]
            call = signature.replace(parameters=parameters, return_annotation=signature.empty)
            yield [f"`{name}{call}` → {return_type}", " ".join((inspect.getdoc(member) or "").split())]


def build_api_page():
    from protocolkit.api import check, planning, results

    header = ["call", "does"]
    parts = [
        "Every step raises `protocolkit.StudyError` for a fault in your files. Its `findings` have `rule`, `message`, "
        "`remedy`, `file`, `line` and `key_path`. Only what this page lists is public. "
        "[Python in a long-running process](../python.md) explains `loads`, `render_bytes` and `PdfWorker`.",
        format_table(header, iter_member_rows(protocolkit, protocolkit.__all__)),
    ]
    *settings, _ = (f"`{field.name}`" for field in dataclasses.fields(protocolkit.Layout))
    parts.append(
        f"`protocolkit.Layout` takes {', '.join(settings)}, as the [options](commands.md#render) of `render` do. "
        "Its `pdf_worker` is a `protocolkit.PdfWorker(timeout=600)`, which `close()` or a `with` statement ends."
    )
    for owner in (protocolkit.Protocol, check.Check, planning.Size, planning.Rehearsal, results.Results, Verification):
        names = [name for name in dir(owner) if not name.startswith("_")]
        parts += [f"## {owner.__name__}", format_table(header, iter_member_rows(owner, names))]
    return format_page("Python API", *parts)


PAGES = {
    DOCS / "reference/keys.md": build_keys_page,
    DOCS / "reference/kinds.md": build_kinds_page,
    DOCS / "reference/rules.md": build_rules_page,
    DOCS / "reference/commands.md": build_commands_page,
    DOCS / "reference/api.md": build_api_page,
}

if __name__ == "__main__":
    for path, build_page in PAGES.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(build_page(), encoding="utf-8")
