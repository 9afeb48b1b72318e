"""Trees that a search has begun and not yet finished."""

from dataclasses import dataclass

from icarus_ros.cognition.inference import Beliefs
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import Bindings, unify
from icarus_ros.cognition.value.trees import (
    BoundGuard,
    Skipped,
    Tree,
    bound_guards,
    skipped_as_a_whole,
)
from icarus_ros.cognition.value.usefulness import Usefulness
from icarus_ros.language.model import Decomposition, Fact, Literal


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

    def past_achieved(self, call: Fact, bindings: Bindings | None = None) -> "PartialTree":
        """The same instance, past a subskill whose effects hold already, maybe with more `bindings`."""
        skipped = Skipped(call, len(self.children), (call,))
        return self.moved_on(bindings or self.bindings, self.children, (skipped,))

    def past_subskill(self, tree: Tree, predictor: Predictor) -> "PartialTree | None":
        """The same instance, with the tree of its next subskill. None if that tree's objects do not fit."""
        call = self.decomposition.subskills[self.position]
        bindings = unify(call.terms, tree.objects, self.bindings)
        if bindings is None:
            return None
        if bindings is not self.bindings and not predictor.compiled.skills.admits(
            self.decomposition, bindings, self.entered.scene
        ):
            return None
        kept = (tree,) if tree.cycles else predictor.kept_without_steps(tree)
        noted = () if kept else skipped_as_a_whole(tree, len(self.children))
        return self.moved_on(bindings, self.children + kept, noted)

    def guards(self) -> list[BoundGuard]:
        """All that guards it, if it is a step."""
        guards = []
        if self.parent is None or self.parent.decomposition.learned:
            guards += bound_guards(self.decomposition.outer_guards, self.bindings)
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
                and ancestor.arguments == self.arguments
            ):
                return True
            ancestor = ancestor.parent
        return False

    @property
    def arguments(self) -> list[str | None]:
        return [self.bindings.get(parameter) for parameter in self.decomposition.parameters]
