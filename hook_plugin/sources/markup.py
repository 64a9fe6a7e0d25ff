"""Markdown by patterns, where a parser would take longer to import than a hook may run."""

import re

BULLET = r"(?:[-*•]|\d{1,2}[.)])"
EMOJI = r"[\U0001F000-\U0001FAFF\u2600-\u27BF\u2B00-\u2BFF\uFE0F]"
FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
