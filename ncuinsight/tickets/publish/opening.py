"""How a comment opens: with what the newest upload changed, as an edit shows no sign of that, and what was not read."""

from collections.abc import Iterator

from ncuinsight.render import sections
from ncuinsight.render.document import Block, Bullets, Paragraph, Strong
from ncuinsight.tickets.intake.collect import Document
from ncuinsight.tickets.intake.uploads import came_together
from ncuinsight.tickets.publish.footer import LONGEST_SENTENCE, list_names, show_name
from ncuinsight.tickets.review import Review


def write_opening(review: Review, most: int) -> Iterator[Block]:
    """`most` bounds every list, so that a crowded ticket's comment still fits."""
    newest = _find_newest(review) if review.sections else []
    if newest:
        yield Paragraph([Strong("New:"), *_describe(newest, review, most)])
    if problems := review.problems[::-1]:
        lines = [(show_name(one.name), f"was left out: {one.cause}; {one.remedy}.") for one in problems[:most]]
        yield Bullets([(Strong("Warning:"), name, *sections.message(why, LONGEST_SENTENCE)) for name, why in lines])
        if len(problems) > most:
            yield Paragraph([f"And {len(problems) - most} more, which a run without --post names."])
    for place, section in reversed(list(enumerate(review.sections))):
        if (pairing := section.pairing) and newest and (place == 0 or set(newest) & set(pairing.after.profiles)):
            before, after = (list_names(run.profiles, most) for run in (pairing.before, pairing.after))
            if place == 0:
                yield Paragraph([Strong("Overall:"), *after, "against", *before])
            else:
                answer = section.results.answer
                yield Paragraph([Strong("Since"), *before, f"({answer.confidence}):", Strong(answer.headline)])
                if warnings := section.results.warnings[:most]:
                    yield sections.warnings(warnings, LONGEST_SENTENCE)


def _find_newest(review: Review) -> list[Document]:
    """The documents of the last upload and of those that came with it. None if they are all of a first question."""
    documents, uploads, files = review.collection.documents, review.collection.uploads, review.files
    last = max([each.upload for each in documents] + [each.upload for each in review.collection.problems])
    newest = [each for each in documents if came_together(each.source, uploads[last])]
    if len(newest) < len(documents):
        return newest
    return [each for each in documents if each.upload == last and (len(files.runs) > 2 or files.replaced)]


def _describe(newest: list[Document], review: Review, most: int) -> list[str]:
    files, names = review.files, list_names(newest, most)
    if replaced := [old for old, new in files.replaced if new in newest]:
        return [*names, "in place of", *list_names(replaced, most)]
    copied = {duplicate: kept for duplicate, kept in files.duplicates if kept not in newest}
    if all(document in copied for document in newest):
        originals = list_names([copied[document] for document in newest], most)
        return [*names, "is counted once, as it is the same capture as", *originals]
    return names
