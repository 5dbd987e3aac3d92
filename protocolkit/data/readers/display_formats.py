"""The display formats of SPSS, Stata and SAS that make a number a date or a time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

_DAY_SECONDS = 86_400
_SPSS_EPOCH = datetime(1582, 10, 14)
_STATA_SAS_EPOCH = datetime(1960, 1, 1)
_SAS_DATETIME = r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|(B|E|IS)8601(D[TNZX]|LX)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
_SAS_DATE = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WORDDAT[EX]|WEEKDAT[EX]|JULIAN|(B|E|IS)8601DA"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO|HE?B?DATE"
)
# The ends of June and of December that had a leap second, which Stata's %tC counts.
_LEAP_SECONDS = sorted(
    [datetime(year, 7, 1) for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)]
    + [datetime(year, 1, 1) for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
)


@dataclass(frozen=True)
class TimeFormat:
    epoch: datetime | None  # None for a time of day or a duration
    unit_seconds: float
    counts_leap_seconds: bool = False

    def format_value(self, value: float) -> str:
        """Return `value` as ISO text, or as it is if it lies outside the calendar."""
        try:
            elapsed = timedelta(seconds=value * self.unit_seconds)
            if self.epoch is None:
                return str(elapsed)
            timestamp = self.epoch + elapsed
        except OverflowError:
            return f"{value:.15g}"
        for leap in _LEAP_SECONDS if self.counts_leap_seconds else ():
            if timestamp >= leap:
                timestamp -= timedelta(seconds=1)
        return timestamp.isoformat(" ", "seconds").removesuffix(" 00:00:00")


_SPSS_FORMATS = {
    r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[0-9.]*": TimeFormat(_SPSS_EPOCH, 1),
    r"[DM]?TIME[0-9.]*": TimeFormat(None, 1),
}
_STATA_FORMATS = {
    r"%-?t?d.*": TimeFormat(_STATA_SAS_EPOCH, _DAY_SECONDS),
    r"%-?tc.*": TimeFormat(_STATA_SAS_EPOCH, 0.001),
    r"%-?tC.*": TimeFormat(_STATA_SAS_EPOCH, 0.001, counts_leap_seconds=True),
}
_SAS_FORMATS = {
    rf"(?i)({_SAS_DATETIME})[0-9.]*": TimeFormat(_STATA_SAS_EPOCH, 1),
    rf"(?i)({_SAS_DATE})[0-9.]*": TimeFormat(_STATA_SAS_EPOCH, _DAY_SECONDS),
    r"(?i)(TIME|TIMEAMPM|TOD|HHMM|MMSS|(B|E|IS)8601(T[MZX]|LZ))[0-9.]*": TimeFormat(None, 1),
}
# These show only a part of a date, so that the number is read as one only where a date is declared.
_SAS_DATE_PARTS = r"(?i)(YEAR|QTRR?|MONTH|MONNAME|DAY|DOWNAME|WEEKDAY|JULDAY|(YY)?WEEK[UVW])[0-9.]*"


def find_time_format(file_format: str, display_format: str, is_date: bool) -> TimeFormat | None:
    """Return what `display_format` means in `file_format`. `is_date` is whether the variable's type is date."""
    formats = (
        _SPSS_FORMATS if file_format in ("sav", "por") else _STATA_FORMATS if file_format == "dta" else _SAS_FORMATS
    )
    if formats is _SAS_FORMATS and is_date and re.fullmatch(_SAS_DATE_PARTS, display_format):
        return TimeFormat(_STATA_SAS_EPOCH, _DAY_SECONDS)
    return next(
        (time_format for pattern, time_format in formats.items() if re.fullmatch(pattern, display_format)), None
    )


def is_sas_percent_format(display_format: str) -> bool:
    return bool(re.fullmatch(r"(?i)(PERCENTN?|NLPCT[INP]?)[0-9.]*", display_format))
