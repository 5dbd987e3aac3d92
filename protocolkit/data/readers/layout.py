"""Where the header and the declared columns are, and how large a file may be."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from protocolkit.data.arrays import PADDING
from protocolkit.data.cells import Sheet
from protocolkit.data.log import Log, shown
from protocolkit.data.plain_names import field_name, plain_name
from protocolkit.data.readers.redcap_forms import find_form
from protocolkit.plan.levels import folded
from protocolkit.plan.model import Plan, Variable
from protocolkit.problems import listing, suggestion

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
HEADER_WITHIN = 200  # rows
LEADING_COLUMNS = 3  # among which an id is expected

REDCAP_INSTRUMENT = "redcap_repeat_instrument"
REDCAP_EVENT = "redcap_event_name"

_PERSON = "(patient|patienten|paciente|paziente|pat|pt|subject|subj|usubj|participant|person|proband|record)"
_NUMBER = "(id|identifier|no|nr|num|number|nummer|code|name|initials)"
_VISIT_HEADER = re.compile(f"(visite?|time(point)?|month|week|day|session|period|wave|followup|lesion|side){_NUMBER}?")
_PERSON_HEADER = re.compile(f"(study)?({_PERSON}{_NUMBER}?|{_NUMBER}{_PERSON}|p?id|mrn)|(case|fall)(id|no|nr|number)")


def header_key(text: str) -> str:
    """A header without case, and with any run of spaces or line breaks as one space."""
    return folded(" ".join(text.strip(PADDING).split()))


def declared(plan: Plan) -> dict[str, Variable]:
    """The variables that are read from the file, by the key of their header."""
    return {header_key(variable.column): variable for variable in plan.variables.values() if not variable.formula}


def get_id_key(plan: Plan, sheet: Sheet) -> str | None:
    """Return the header key of the participant's id, if one is declared and `sheet` has it."""
    key = header_key(plan.variables[plan.participant_id].column) if plan.participant_id else None
    return key if key in sheet.columns else None


def is_person_header(key: str) -> bool:
    return bool(_PERSON_HEADER.fullmatch(re.sub(r"[\W_]", "", key)))


def is_visit_header(key: str) -> bool:
    return bool(_VISIT_HEADER.fullmatch(re.sub(r"[\W_]", "", key)))


def header_keys(plan: Plan, rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each cell as the key of a header. A column that is absent may go by the plain name that REDCap gives it."""
    wanted = declared(plan)
    names = [(name, key) for key in wanted for name in {plain_name(key), field_name(key)}]
    uses = Counter(name for name, _ in names)
    aliases = {name: key for name, key in names if uses[name] == 1 and name not in wanted}
    if "repeat instrument" not in wanted:  # its header in an export of labels
        aliases["repeat instrument"] = REDCAP_INSTRUMENT
    keyed = []
    for row in rows:
        keys = list(map(header_key, row))
        present = set(keys)
        keyed.append([aliases[key] if key in aliases and aliases[key] not in present else key for key in keys])
    return keyed


def column_variables(plan: Plan, header: Sequence[str]) -> list[Variable | None]:
    wanted = declared(plan)
    return [wanted.get(key) for key in header_keys(plan, [header])[0]]


def check_size(log: Log, rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            log.stop(f"The data have {count:,} {noun}; the limit is {limit:,}.", "Save only what the study needs.")


def stop_as_empty(log: Log) -> None:
    log.stop("The data are empty: there is no row to read.", "Give a header row, and a row for each record below it.")


def locate(plan: Plan, log: Log, header: Sequence[str], row: int | None = None, hint: str = "") -> dict[str, int]:
    """The position of each column that is needed, by its key. Reports those that are absent or there twice."""
    positions: dict[str, list[int]] = {}
    log.header_keys = header_keys(plan, [header])[0]
    for position, key in enumerate(log.header_keys):
        positions.setdefault(key, []).append(position)
    wanted = declared(plan)
    spare = [header[found[0]] for key, found in positions.items() if key and key not in wanted]
    if not wanted.keys() & positions.keys():
        columns = listing(shown(variable.column) for variable in list(wanted.values())[:8])
        held = f" The nearest to a header is {listing(map(shown, spare[:8]))}." if spare else ""
        remedy = "Head each column with its variable's name or `column`; separate text by comma, semicolon or tab."
        log.stop(f"None of the declared columns, such as {columns}, is there.{held}", hint or remedy, row)
    for key, variable in wanted.items():
        if key not in positions:
            guess = suggestion(variable.column, spare)
            remedy = f"Add it, or give its header as `column` of `{variable.name}`."
            remedy = f"{guess} {remedy}" if guess.startswith("Did") else remedy
            log.report(f"The column `{variable.column}` is absent.", f"{remedy} {hint}".strip(), row)
        elif len(positions[key]) > 1:
            numbers = listing(str(position + 1) for position in positions[key][:8])
            message = f"The header `{variable.column}` is repeated, in columns {numbers}."
            remedy = "Rename all but the right one. If the header has two rows, write both: `column: Upper / Lower`."
            log.report(message, remedy, row)
    needed = (*wanted, REDCAP_INSTRUMENT, REDCAP_EVENT, *_list_context_keys(plan, log.header_keys))
    return {key: positions[key][0] for key in needed if key in positions}


def _list_context_keys(plan: Plan, keys: Sequence[str]) -> list[str]:
    """Return the undeclared columns that show how to read the declared ones: a checkbox's form, and a likely id."""
    forms = filter(None, (find_form(keys, key) for key in declared(plan)))
    context = [key for form in forms for key in form.columns]
    if plan.participant_id:
        return context
    visits = list(filter(is_visit_header, keys))
    return [*context, *filter(is_person_header, keys), *visits, *(keys[:LEADING_COLUMNS] if visits else ())]
