"""Writes a review's changes into the text of its domain."""

from collections.abc import Iterable

from icarus_ros.language.domain import parse_domain
from icarus_ros.language.editing import Definition, replace_definitions
from icarus_ros.language.model import Domain
from icarus_ros.revision.findings import Review


def revised_text(domain: Domain, reviews: Iterable[Review]) -> str:
    """The domain's text, with the changes that are sure.

    Raises `InputError` if the result is no sound domain, as when two decompositions become one.
    """
    changed = {review.skill.place: review for review in reviews if review.changes}
    text = replace_definitions(
        domain, changed.keys(), lambda place, definition: _revise(definition, changed[place])
    )
    parse_domain(text, f"{domain.source}, as revised")
    return text


def _revise(definition: Definition, review: Review) -> None:
    for change in review.changes:
        if change.remove:
            definition.remove(change.field, change.item)
        else:
            definition.add(change.field, change.item)
        if change.pattern:
            definition.perceive(change.pattern)
    _settle_id(definition, review)


def _settle_id(definition: Definition, review: Review) -> None:
    """Keep the key of the skill's experience if that still applies, and change the key if not.

    Without an `:id`, the key is a digest that any change but one to `:clears` alters.
    """
    label = review.skill.key.removeprefix(f"{review.skill.name}/")
    has_id = definition.has(":id")
    if review.keeps_experience and not has_id:
        if any(change.field != ":clears" for change in review.changes):
            definition.put(":id", label)
    elif has_id and not review.keeps_experience:
        definition.put(":id", f"{label}-revised")
