"""Names a decomposition by what it does, so that its experience outlives edits around it."""

from collections import Counter
from collections.abc import Mapping
from hashlib import sha256

from icarus_ros.language.expressions import Expression, Lookup, Operation, Variable, show, variables
from icarus_ros.language.model import Decomposition, Pattern


def experience_key(decomposition: Decomposition) -> str:
    """The skill's name and a digest of the decomposition's conditions, action or subskills, and effects.

    Layout, the order of fields and of their items, the names of variables, the priors and
    attributes that none of these read make no difference. Stored experience depends on the
    digest, so what goes into it must never change.
    """
    statements = _statements(decomposition)
    labels = _labels(decomposition.parameters, statements)
    return f"{decomposition.name}/{_digest(statements, labels)[:8]}"


def _labels(parameters: tuple[Variable, ...], statements: list[Operation]) -> dict[Variable, str]:
    """A label for each variable that owes nothing to its name.

    A parameter is labelled by its position, and a local variable by the statements it occurs in.
    """
    labels = {parameter: f"#{index}" for index, parameter in enumerate(parameters)}
    local = [variable for variable in variables(*statements) if variable not in labels]
    labels |= dict.fromkeys(local, "?")
    uses: dict[Variable, list[Operation]] = {variable: [] for variable in labels}
    for statement in statements:
        for variable in variables(statement):
            uses[variable].append(statement)
    # The second round tells apart variables that differ only in their neighbours.
    for _ in range(2):
        labels |= {each: _digest(uses[each], labels | {each: "!"}) for each in local}
    return labels


def _statements(decomposition: Decomposition) -> list[Operation]:
    """All that the key depends on, with each piece written as an operation."""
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
    if decomposition.action:
        statements.append(Operation(decomposition.action.name, decomposition.action.arguments))
    for position, call in enumerate(decomposition.subskills):
        statements.append(Operation(f"do {position} {call.name}", call.terms))
    for pattern in body.percepts:
        statements.append(Operation(f"kind {pattern.kind}", (pattern.subject,)))
    statements += [Operation("remove", (term,)) for term in decomposition.removes]
    for change in decomposition.changes:
        if not change.expected:
            statements.append(Operation(change.operator, (change.quantity, change.amount)))
    read = set(variables(*statements, *decomposition.parameters))
    return statements + _attribute_statements(body.percepts, read)


def _attribute_statements(patterns: tuple[Pattern, ...], read: set[Variable]) -> list[Operation]:
    """The attributes that matter: those with a fixed value, a shared one, or one that is `read`."""
    occurrences = Counter(value for pattern in patterns for _, value in pattern.attributes)
    return [
        Operation(f"attribute {name}", (pattern.subject, value))
        for pattern in patterns
        for name, value in pattern.attributes
        if not isinstance(value, Variable) or value in read or occurrences[value] > 1
    ]


def _digest(statements: list[Operation], labels: Mapping[Variable, str]) -> str:
    texts = sorted({_text(statement, labels) for statement in statements})
    return sha256("\n".join(texts).encode()).hexdigest()


def _text(expression: Expression, labels: Mapping[Variable, str]) -> str:
    if isinstance(expression, Operation):
        operands = " ".join(_text(operand, labels) for operand in expression.operands)
        return f"({expression.operator} {operands})"
    if isinstance(expression, Lookup):
        return _text(Operation(f"value of {expression.name}", expression.terms), labels)
    return labels[expression] if isinstance(expression, Variable) else show(expression)
