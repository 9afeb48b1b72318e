"""Trees that a search has begun and not yet finished."""

from dataclasses import dataclass

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.skill_instances import Bindings
from icarus_ros.cognition.value.trees import BoundGuard, Skipped, Tree, bound_guards
from icarus_ros.cognition.value.usefulness import Usefulness
from icarus_ros.language.model import Decomposition, Literal


@dataclass(slots=True)
class PartialTree:
    """A skill instance that is part-way through its subskills, within its `parent`.

    It answers a `call`, and began in the state that it `entered`. Its subskills before `position` are
    done, and `children` has their trees, unless they are `skipped`.
    It is the `last` if the whole tree ends with it.
    """

    decomposition: Decomposition
    bindings: Bindings
    entered: Beliefs
    call: Literal
    parent: "PartialTree | None"
    depth: int
    last: bool
    position: int = 0
    children: tuple[Tree, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    def moved_on(
        self, bindings: Bindings, children: tuple[Tree, ...], skipped: tuple[Skipped, ...] = ()
    ) -> "PartialTree":
        """The same instance, past one more subskill, which may be `skipped`."""
        return PartialTree(
            self.decomposition,
            bindings,
            self.entered,
            self.call,
            self.parent,
            self.depth,
            self.last,
            self.position + 1,
            children,
            self.skipped + skipped,
        )

    def guards(self) -> list[BoundGuard]:
        """All that guards it, if it is a step."""
        if self.parent is None:
            own = self.decomposition.guards + self.decomposition.outer_guards
            return bound_guards(own, self.bindings)
        guards = []
        skill: PartialTree | None = self
        while skill:
            guards += bound_guards(skill.decomposition.guards, skill.bindings)
            skill = skill.parent
        return guards

    @property
    def comes_first(self) -> bool:
        """Whether no step comes before it in the whole tree."""
        ancestor = self.parent
        while ancestor:
            if any(child.cycles for child in ancestor.children):
                return False
            ancestor = ancestor.parent
        return True

    def meets_itself(self, usefulness: Usefulness | None) -> bool:
        """Whether an enclosing skill is this same instance, entered in this same state or in one as good."""
        ancestor = self.parent
        while ancestor:
            if (
                ancestor.decomposition.name == self.decomposition.name
                and (
                    usefulness.is_no_better(self.entered, ancestor.entered)
                    if usefulness
                    else ancestor.entered.key == self.entered.key
                )
                and ancestor._arguments() == self._arguments()
            ):
                return True
            ancestor = ancestor.parent
        return False

    def _arguments(self) -> list[str | None]:
        return [self.bindings.get(parameter) for parameter in self.decomposition.parameters]
