"""The causes. One that is no flaw has a file here, and a line below; a flaw's cause derives from its fix."""

from ncuinsight.rules import (
    bandwidth_saturation,
    block_size,
    cache_pressure,
    compute_saturation,
    different_conditions,
    different_work,
    ilp,
    latency_hiding,
    launch_rate,
    linked_registers,
    other_change,
    shared_memory_cost,
    tensor_feed,
    too_short,
)
from ncuinsight.rules.flaws import rules_of_flaws
from ncuinsight.rules.rule import Rule

# Overriding rules are asked in this order; among the rest, order only breaks ties.
RULES: tuple[Rule, ...] = (
    different_conditions.RULE,
    different_work.RULE,
    too_short.RULE,
    *(rule for rule in rules_of_flaws() if rule.id != shared_memory_cost.ID),
    cache_pressure.RULE,
    shared_memory_cost.RULE,
    bandwidth_saturation.RULE,
    compute_saturation.RULE,
    tensor_feed.RULE,
    ilp.RULE,
    launch_rate.RULE,
    block_size.RULE,
    latency_hiding.RULE,
    other_change.RULE,
    linked_registers.RULE,
)
RULES_BY_ID = {rule.id: rule for rule in RULES}
