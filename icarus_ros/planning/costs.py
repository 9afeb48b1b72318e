"""What each instance of a step costs the planner: its expected seconds, retries included."""

from icarus_ros.cognition.attempts import DECLARED_SECONDS, PERFORMED_BY
from icarus_ros.cognition.value.prediction import Predictor
from icarus_ros.cognition.value.skill_instances import features_from
from icarus_ros.language.expressions import Variable, lookups
from icarus_ros.language.model import Decomposition, Row
from icarus_ros.planning.tables import Tables


def costs_of(
    skill: Decomposition, predictor: Predictor, tables: Tables
) -> tuple[tuple[Variable, ...], dict[Row, float]]:
    """The variables whose objects the duration depends on, and the seconds for each choice of those.

    A quantity that steps change counts as it is now. An instance whose duration can never be computed is
    left out, so that no plan has it.
    """
    is_paced = skill in predictor.performing and predictor.estimator.performers
    performer = [skill.identifying[predictor.performing[skill]]] if is_paced else []
    costed, rows = tables.inputs(skill.timing, skill.body, performer)
    may_change = any(each.name in tables.changing for each in lookups(*skill.timing))
    needs_seconds = skill.computed_duration is not None and not may_change
    seconds: dict[object, float] = {}
    costs = {}
    for row, measured in rows:
        alike = (row[0] if is_paced else "", *measured.values())
        if alike not in seconds:
            features = features_from(skill, measured)
            if needs_seconds and DECLARED_SECONDS not in features:
                continue
            if is_paced:
                features = {PERFORMED_BY + row[0]: 1.0} | features
            seconds[alike] = predictor.cycles_with(skill, features) / predictor.settings.rate
        costs[row] = seconds[alike]
    return costed, costs
