"""An algorithmic change, which only a pair can show."""

from ncuinsight.fixes.fix import Fix, Form, Variant
from ncuinsight.perf.measures import THREAD_INSTRUCTIONS
from ncuinsight.perf.pair import Pair
from ncuinsight.perf.run import below
from ncuinsight.perf.tensor import tensor_operations

ID = "less-work"
_FEWER = 0.75


def was_made(pair: Pair) -> bool:
    return pair.timing == "faster" and below(pair.change(THREAD_INSTRUCTIONS), _FEWER)


def _skips_products(pair: Pair) -> bool:
    """Larger tiles and more stages cut the instructions too, but leave the products."""
    fewer = tensor_operations(pair.after.launch) < _FEWER * tensor_operations(pair.before.launch)
    return pair.timing == "faster" and fewer and pair.change("block_size") == 1


FIX = Fix(
    ID,
    "Less work",
    "Do the job with fewer instructions, by another method. No single profile can suggest which.",
    forms={
        "": Form(
            action="doing the job with fewer instructions",
            flaw="the extra instructions",
            done="it executes fewer instructions",
            undone="it executes more instructions",
            symptoms=("It executes more instructions than the other run.",),
            advice="Go back to the method that executed fewer instructions, if it gave the same results.",
        )
    },
    find=lambda run: None,
    was_made=was_made,
    for_tiles=Variant(was_made=_skips_products),
    measures=("instructions", THREAD_INSTRUCTIONS),
)
