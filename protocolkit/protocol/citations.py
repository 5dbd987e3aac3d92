"""The syntax of a citation in a protocol's text: `[@key]` or `[@first; @second]`."""

import re

CITATION_GROUP = re.compile(r"\[@[^\[\]]*\]")
CITATION_KEY = re.compile(r"@([^\s;,\]@]+)")
