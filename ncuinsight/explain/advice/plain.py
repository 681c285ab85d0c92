"""Advice that reads the same in every language but C++."""

FOR_DOUBLES = (
    "Double precision has no fast versions. Multiply by a reciprocal that is computed once, and write a square as x*x."
)
READ_AHEAD = "Read the inputs of the loop's next several steps into variables first, then take those steps in order."
