"""Three classic problems: four rooms, Taxi's task graph, and two rooms."""

import random

import numpy as np

from icarus_ros.hrl.graphs import TaskGraph
from icarus_ros.hrl.planning import action_models, option_model, value_iteration

MAP = """
wwwwwwwwwwwww
w     w     w
w     w     w
w           w
w     w     w
w     w     w
ww wwww     w
w     www www
w     w     w
w     w     w
w           w
w     w     w
wwwwwwwwwwwww""".strip().splitlines()
MOVES = [(-1, 0), (1, 0), (0, -1), (0, 1)]
HALLWAYS = [(3, 6), (6, 2), (7, 9), (10, 6)]
GAMMA = 0.9


class FourRooms:
    """Sutton, Precup and Singh's grid, as arrays, as an environment, and as options.

    Options 0 to 3 are the actions, and the other eight lead to hallways. Any action from the goal
    pays 1 and ends the episode.
    """

    def __init__(self, goal, kinds, seed=0):
        cells = [(r, c) for r, line in enumerate(MAP) for c, mark in enumerate(line) if mark == " "]
        self.index = {cell: number for number, cell in enumerate(cells)}
        self.goal = self.index[goal]
        self.rng = random.Random(seed)
        moves = np.zeros((4, len(cells), len(cells)))
        for (r, c), state in self.index.items():
            for meant in range(4):
                for taken, (dr, dc) in enumerate(MOVES):
                    moves[meant, state, self.index.get((r + dr, c + dc), state)] += (
                        2 / 3 if taken == meant else 1 / 9
                    )
        self.transitions = moves.copy()
        self.rewards = np.zeros((4, len(cells)))
        self.transitions[:, self.goal] = 0
        self.rewards[:, self.goal] = 1
        everywhere = np.ones(len(cells), dtype=bool)
        actions = [(np.full(len(cells), action), everywhere, everywhere) for action in range(4)]
        hallways = [
            option
            for corner in ((1, 1), (1, 11), (11, 1), (11, 11))
            for option in self._leaving(corner, moves)
        ]
        self.options = actions * ("A" in kinds) + hallways * ("H" in kinds)
        self._available = [
            [o for o, (_, starts, _) in enumerate(self.options) if starts[s]]
            for s in range(len(cells))
        ]

    def _leaving(self, corner, moves):
        room = set()
        doors = set()
        waiting = [corner]
        while waiting:
            if (cell := waiting.pop()) in HALLWAYS:
                doors.add(cell)
            elif cell in self.index and cell not in room:
                room.add(cell)
                waiting += [(cell[0] + dr, cell[1] + dc) for dr, dc in MOVES]
        inside = np.array([cell in room for cell in self.index])
        for target in sorted(doors):
            worth = np.array([cell == target for cell in self.index], dtype=float)
            within = moves * inside[:, None]
            values = value_iteration(action_models(within, np.tile(worth, (4, 1)), GAMMA))
            starts = np.array([cell in room | doors - {target} for cell in self.index])
            stops = ~inside
            stops[self.goal] = True
            yield (moves @ values).argmax(axis=0), starts, stops

    def models(self):
        return [
            option_model(self.transitions, self.rewards, GAMMA, policy, starts, stops * 1.0)
            for policy, starts, stops in self.options
        ]

    def reset(self, state):
        self.state = state
        return state

    def step(self, action):
        if self.state == self.goal:
            return self.state, 1, True, False, {}
        (places,) = self.transitions[action, self.state].nonzero()
        (self.state,) = self.rng.choices(
            places.tolist(), self.transitions[action, self.state, places].tolist()
        )
        return self.state, 0, False, False, {}

    def available(self, state):
        return self._available[state]

    def action(self, option, state):
        return int(self.options[option][0][state])

    def stops(self, option, state):
        return self.options[option][2][state]

    def key(self, state, option):
        return state, option


SOUTH, NORTH, EAST, WEST, PICKUP, DROPOFF = range(6)
DEPOTS = {"R": (0, 0), "G": (0, 4), "Y": (4, 0), "B": (4, 3)}


class TaxiGraph(TaskGraph):
    """Dietterich's task graph over Gymnasium's Taxi, with or without his state abstractions."""

    root = "Root"

    def __init__(self, abstraction):
        self.abstraction = abstraction

    def is_action(self, task):
        return isinstance(task, int)

    def name(self, task):
        return (
            ["South", "North", "East", "West", "Pickup", "Putdown"][task]
            if isinstance(task, int)
            else task
        )

    def children(self, task, state):
        place, passenger, destination = self.decode(state)
        if task == "Root":
            return ["Put" if passenger == 4 else "Get"]
        if task in ("Get", "Put"):
            if (passenger == 4) != (task == "Put"):
                return []
            depot = list(DEPOTS)[passenger if task == "Get" else destination]
            return self.runnable(
                state, [f"Navigate({depot})", PICKUP if task == "Get" else DROPOFF]
            )
        return [] if place == DEPOTS[task[-2]] else [SOUTH, NORTH, EAST, WEST]

    def abstract(self, task, state, child=None):
        if not self.abstraction:
            return state
        place, passenger, destination = self.decode(state)
        if self.is_action(task):
            wanted = destination if passenger == 4 else passenger
            at = place == list(DEPOTS.values())[wanted], place in DEPOTS.values()
            return () if task < PICKUP else (*at, passenger == 4)
        if task == "Root":  # Where the taxi starts from makes no difference once its child is done.
            return passenger, destination
        if task in ("Get", "Put"):
            depot = passenger if task == "Get" else destination
            return (place, depot) if self.is_action(child) else depot
        return place

    def pseudo_reward(self, task, state):
        """Gymnasium lets a passenger out at the wrong depot too, which ends Put without delivering."""
        _, passenger, destination = self.decode(state)
        return -100 if task == "Put" and passenger != destination else 0

    @staticmethod
    def decode(state):
        return divmod(state // 20, 5), state // 4 % 5, state % 4


class TwoRooms(TaskGraph):
    """Seven rows and five columns, with doors in rows 1 and 5 of the wall, and the goal at (0, 4)."""

    root = "Root"

    def __init__(self, pseudo_rewards=None):
        self.pseudo_rewards = pseudo_rewards or {}

    def reset(self, state):
        self.state = state
        self.steps = 0
        return state

    def step(self, action):
        row, column = self.state
        if action == "east":
            column += column < 4 and (column != 2 or row in (1, 5))
        else:
            row = min(6, max(0, row + (1 if action == "south" else -1)))
        self.state, self.steps = (row, column), self.steps + 1
        return self.state, -1, self.state == (0, 4), self.steps >= 200, {}

    def is_action(self, task):
        return task.islower()

    def children(self, task, state):
        current = "Exit" if state[1] < 3 else "GotoGoal"
        return [current] if task == "Root" else ["north", "south", "east"] * (task == current)

    def pseudo_reward(self, task, state):
        return self.pseudo_rewards.get(state, 0) if task == "Exit" else 0
