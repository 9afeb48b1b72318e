import routes


def test_plans_move_to_the_truly_quicker_route_and_stay_there_across_restarts():
    learned, fixed = (routes.curve(25, parameters, 0, trips=6) for parameters in ({}, routes.FIXED))
    assert max(learned[2:]) < 35 < min(learned[0], *fixed)
