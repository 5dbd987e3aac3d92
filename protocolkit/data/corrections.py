"""The misreadings of release 0.2.0, with which `verify` explains why a stored run differs."""

CORRECTIONS = {
    "non_record_row": "a summary, legend, note or formula row was read as a record",
    "redcap_blank_visit": "a REDCap visit without values was left out instead of being counted as missing",
    "redcap_no_repeat": "a participant without any lesion or visit was left out",
    "redcap_unopened_form": "the checkboxes of an unopened REDCap form were read as negative",
    "extended_missing": "a Stata or SAS missing value such as .m was read as the level with the same letter",
    "value_label": "a code was read as a value although its label gives another number or means unknown",
    "missing_date": "a date that the file marks as missing was read as a date",
    "percent_format": "a cell's percent format was overlooked",
    "rounding_error": "numbers that differ only by floating-point error were not tied",
    "row_names": "row names shifted every value one column to the right",
}
