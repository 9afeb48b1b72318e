"""The results, as one line of JSON for each trial."""

import json

KAIROS = "kairos"
IMPROVED = "kairos-improved"
LEARNING = "learning"
SKILLS = "skills"


class Results:
    """The trials in some files. New ones are added to the first, and the last of two alike counts."""

    def __init__(self, *paths):
        self._paths = paths
        self._trials = {}
        for path in paths:
            lines = path.read_text().splitlines() if path.exists() else []
            for trial in map(json.loads, lines):
                self._trials[trial["kind"], trial["name"]] = trial

    def get(self, kind, name):
        return self._trials.get((kind, name))

    def add(self, kind, name, fields):
        trial = {"kind": kind, "name": name, **fields}
        self._trials[kind, name] = trial
        line = json.dumps(trial)
        self._paths[0].parent.mkdir(parents=True, exist_ok=True)
        with self._paths[0].open("a") as file:
            print(line, file=file)
        print(line, flush=True)
        return trial


def succeeded(trial):
    return trial is not None and "failure" not in trial
