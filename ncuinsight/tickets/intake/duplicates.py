"""Finds documents that show one capture twice. Compared with each other, they would say that nothing changed."""

from collections.abc import Container

from msgspec.structs import replace

from ncuinsight.loaders.same_capture import is_view_of
from ncuinsight.tickets.intake.collect import Document


def drop_duplicates(
    documents: list[Document], replaced: Container[Document]
) -> tuple[list[Document], list[tuple[Document, Document]]]:
    """The fullest document of each capture, and each of the others with the one that stands for it.

    One that a later upload has `replaced` cannot stand for one that still counts.
    """
    kept: list[Document] = []
    duplicates = []
    for document in documents:
        for place, other in enumerate(kept):
            if (other in replaced) != (document in replaced):
                continue
            if document.content == other.content or _is_view_of(document, other):
                duplicates.append((document, other))
                break
            if _is_view_of(other, document):
                duplicates.append((other, document))
                kept[place] = replace(document, side=document.side or other.side)
                break
        else:
            kept.append(document)
    return kept, duplicates


def is_same_capture(one: Document, other: Document) -> bool:
    return one.content == other.content or _is_view_of(one, other) or _is_view_of(other, one)


def _is_view_of(part: Document, whole: Document) -> bool:
    """An export beside its report, or a pasted excerpt of an attachment."""
    if {part.side, whole.side} == {"before", "after"}:
        return False
    return is_view_of(part.profile, whole.profile, (part.path.name, whole.path.name), excerpt=part.pasted)
