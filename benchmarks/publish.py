"""Rewrites the tables of accuracy.md: each is what the command above it prints. Needs no GPU.

Usage: python -m benchmarks.publish [WORD...]    # only the commands that hold one of these words
"""

import json
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).with_name("accuracy.md")
_COMMAND_AND_TABLE = re.compile(r"^    python (?P<arguments>.*)\n\n(?P<head>\|.*\n\|.*\n)(?:\|.*\n)*", re.MULTILINE)
_COUNTS = {"kernels", "steps", "false_promises", "impossible", "in_vain", "unmeasured"}


def format_figure(key, value):
    if value is None:
        return ""
    if key in _COUNTS:
        return str(value)
    return f"{value:.2f}" if key == "median_range_width" else f"{value:.0%}"


def tabulate(scores, head):
    """Make a row of each set or view, and of its fixed answer. The table's own headings choose the figures."""
    keys = re.findall(r"`(\w+)`", head)
    for name, figures in scores.items():
        rows = {name.removeprefix("fixes/"): figures, f"{name}, fixed": figures.get("fixed_answer")}
        for title, row in rows.items():
            if row:
                yield f"| {title} | {' | '.join(format_figure(key, row.get(key)) for key in keys)} |"


def refresh(table, words):
    arguments = table["arguments"]
    if words and not any(word in arguments for word in words):
        return table[0]
    printed = subprocess.check_output([sys.executable, *arguments.split()], cwd=PAGE.parent.parent, encoding="utf-8")
    if "--json" in arguments:
        rows = list(tabulate(json.loads(printed), table["head"]))
    else:
        rows = [line for line in printed.splitlines() if line.startswith("|") and line not in table["head"]]
    return f"    python {arguments}\n\n{table['head']}" + "".join(f"{row}\n" for row in rows)


def main():
    text = _COMMAND_AND_TABLE.sub(lambda table: refresh(table, sys.argv[1:]), PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
