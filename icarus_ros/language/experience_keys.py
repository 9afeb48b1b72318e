"""Names a decomposition by what it does, so that its experience outlives edits around it."""

from collections import Counter
from collections.abc import Mapping
from hashlib import sha256

from icarus_ros.language.expressions import Expression, Operation, Variable, show, variables
from icarus_ros.language.model import Decomposition


def experience_key(decomposition: Decomposition) -> str:
    """The skill's name and a digest of the decomposition's conditions, action or subskills, and effects.

    Layout, the order of fields and of their items, the names of variables, the priors and
    attributes that none of these read make no difference. Stored experience depends on the
    digest, so what goes into it must never change.
    """
    statements = _statements(decomposition)
    labels = {parameter: f"#{index}" for index, parameter in enumerate(decomposition.parameters)}
    local = [v for v in variables(*statements) if v not in labels]
    # A local variable is named by the statements it occurs in. The second round tells apart
    # those that differ only in their neighbours.
    labels |= dict.fromkeys(local, "?")
    uses: dict[Variable, list[Operation]] = {variable: [] for variable in labels}
    for statement in statements:
        for variable in variables(statement):
            uses[variable].append(statement)
    for _ in range(2):
        labels |= {v: _digest(uses[v], labels | {v: "!"}) for v in local}
    return f"{decomposition.name}/{_digest(statements, labels)[:8]}"


def _statements(decomposition: Decomposition) -> list[Operation]:
    body = decomposition.body
    literals = {
        "if": body.positives,
        "unless": body.negatives,
        "add": decomposition.adds,
        "delete": decomposition.deletes,
    }
    statements = [
        Operation(f"{role} {literal.name}", literal.terms)
        for role, group in literals.items()
        for literal in group
    ]
    statements += [Operation("test", (test,)) for test in body.tests]
    statements += (
        [Operation(decomposition.action.name, decomposition.action.arguments)]
        if decomposition.action
        else []
    )
    statements += [
        Operation(f"do {i} {call.name}", call.terms)
        for i, call in enumerate(decomposition.subskills)
    ]
    statements += [
        Operation(f"kind {pattern.kind}", (pattern.subject,)) for pattern in body.percepts
    ]
    statements += [Operation("remove", (term,)) for term in decomposition.removes]
    read = set(variables(*statements, *decomposition.parameters))
    occurrences = Counter(value for pattern in body.percepts for _, value in pattern.attributes)
    return statements + [
        Operation(f"attribute {name}", (pattern.subject, value))
        for pattern in body.percepts
        for name, value in pattern.attributes
        if not isinstance(value, Variable) or value in read or occurrences[value] > 1
    ]


def _digest(statements: list[Operation], labels: Mapping[Variable, str]) -> str:
    texts = sorted({_text(statement, labels) for statement in statements})
    return sha256("\n".join(texts).encode()).hexdigest()


def _text(expression: Expression, labels: Mapping[Variable, str]) -> str:
    if isinstance(expression, Operation):
        return f"({expression.operator} {' '.join(_text(e, labels) for e in expression.operands)})"
    return labels[expression] if isinstance(expression, Variable) else show(expression)
