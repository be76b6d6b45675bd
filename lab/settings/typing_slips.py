"""What people type that TOML does not take, and what to write instead."""

import re

_VALUE = r"(?:^|[=\[,])\s*"
_END = r"\s*(?:$|[\],}])"
_TEXT_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")
_SLIPS = [
    (r"^```", "Delete this line, which is Markdown's."),
    (r"[“”„‘’«»]", '{0} is a smart quote. Use straight ones, as in "text".'),
    (r"[−–—]\.?\d[\d.]*", "{0} begins with a dash or a typeset minus. Use a plain -."),
    (r"[\u00a0\u202f\u3000\u200b]", "It has a no-break or other special space. Use a plain one."),
    (_VALUE + r"(True|False|TRUE|FALSE)" + _END, "Write {lower} for {0}, in small letters."),
    (_VALUE + r"(None|null)" + _END, 'TOML has no {0}. To unset a setting, write "none".'),
    (r"([-+]?[\d.]+\s*%)", "{0} is a percentage, but a share is from 0 to 1: for 20%, write 0.2."),
    (_VALUE + r"([-+]?\.\d+|[-+]?\d+\.)" + _END, "{0} needs a digit on each side of its point, as in 0.2."),
    (
        r"^(?:[^[{]*=)?\s*([-+]?\d+(?:,\d+)+)\s*$",
        "{0} has a comma. Write a fraction as 0.2, thousands as 1500, and a list as [0, 2].",
    ),
    (_VALUE + r"([-+]?0\d+)" + _END, "{0} begins with a zero. Leave that out."),
    (r"^\s*([\w.]+):\s", "Write {0} = ..., not {0}: ..."),
    (r"=\s*([-+]?[\d.]+\s*[a-df-zA-DF-Z][a-zA-Z/]*)\s*$", "{0} has a unit. Give only the number."),
    (r"[=\[,]\s*(?!(?:true|false|inf|nan)\b)([^\W\d][\w./:-]*)" + _END, 'Text needs quotes, as in "{0}".'),
]


def slip_in(line: str) -> str:
    """A sentence about a line or a value that TOML refused, or nothing."""
    if "\r" in line.rstrip():
        return "Its lines end in CR alone. Save it with LF or CRLF."
    bare = _TEXT_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else '""', line[:500])
    for pattern, advice in _SLIPS:
        if found := re.search(pattern, bare):
            typed = found[found.lastindex or 0]
            return advice.format(typed, lower=typed.lower())
    return "Inside double quotes a backslash is special: write / in a path." if "\\" in line else ""
