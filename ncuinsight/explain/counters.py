"""The words for what a few counters show."""

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.counters import CounterReading
from ncuinsight.model.quantities import capitalised


def describe_reading(reading: CounterReading) -> str:
    """Give the figure, what it means, and what else to capture."""
    sentences = [f"{capitalised(reading.phrase)}.", reading.meaning]
    if reading.missing:
        sentences.append(f"To tell, also capture {', '.join(CATALOGUE[key].ncu_names[0] for key in reading.missing)}.")
    return " ".join(filter(None, sentences))
