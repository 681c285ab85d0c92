"""Machine code to facts. It judges nothing, and says less where it meets what it does not know."""

from ncuinsight.code.facts import read_code, read_lines

__all__ = ["read_code", "read_lines"]
