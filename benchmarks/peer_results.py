"""Reads what compare_peers.py left in a directory."""

import json

FORMAT = 1
RESULT_FORMAT = 1
NOT_STARTED = "not started"
ENDINGS = {
    0: "passed",
    1: "wrong result",
    2: "bad option",
    3: "error",
    4: "hang",
    None: "time-out",
    NOT_STARTED: "not started within the budget",
}


class BadResults(Exception):
    """Files that cannot be summarised."""


def read_json(file, newest):
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
        if content["format"] > newest:
            raise BadResults(f"{file} has format {content['format']}, and this reads up to {newest}")
        return content
    except (OSError, ValueError, KeyError, TypeError) as problem:
        raise BadResults(f"{file} cannot be read: {problem!r}") from problem


class Run:
    """One job: what it was to time, and the cases that it recorded."""

    def __init__(self, directory):
        self.job = read_json(directory / "job.json", FORMAT)
        self.row, self.ranks, self.peer = (self.job[key] for key in ("row", "ranks", "peer"))
        file = directory / "result.json"
        self.result = read_json(file, RESULT_FORMAT) if file.exists() else {}
        self.cases = self.result.get("cases", []) + journalled(directory / "journal.jsonl")

    def ending(self):
        return ENDINGS.get(self.job["exit"], f"exit code {self.job['exit']}")

    def started(self):
        return self.job["exit"] != NOT_STARTED

    def failures(self):
        return [case for case in self.cases if case["status"] not in ("pass", "unsupported")]

    def ll_failed(self):
        """With no peer in the job, only ll can have ended it."""
        if not self.peer and self.started() and self.job["exit"] != 0:
            return True
        return any(case.get("backend") == "ll" for case in self.failures())

    def planned(self):
        return [(element, size) for element in self.job["types"] for size in self.job["sizes"]]

    def unreached(self):
        ended = {(c.get("type"), c.get("bytes")) for c in self.cases if "time_us" in c}
        return [case for case in self.planned() if case not in ended]

    def case(self, who, element, size, method="graph-loop", name=None):
        """The case of 'll', of 'peer' or of a floor by its name; None if there is none."""
        for case in self.cases:
            backend = case.get("backend")
            owner = case.get("name") if backend is None else "ll" if backend == "ll" else "peer"
            if (owner, case.get("type"), case.get("bytes"), case.get("method")) == (who, element, size, method):
                if backend is None or case.get("name") == name:
                    return case
        return None

    def why_not(self, element, size):
        """Why the job has no time for a case."""
        unreached = self.unreached()
        if self.started() and unreached and unreached[0] != (element, size):
            return f"not tried after the job's {self.ending()} at {size_text(unreached[0][1])}"
        return self.ending()

    def is_wrong_for_ll(self):
        return any(case.get("backend") == "ll" and case["status"] == "wrong" for case in self.cases)


def journalled(file):
    """The cases that ended after the last rewrite of a result whose writer was killed."""
    cases = []
    for line in file.read_text(encoding="utf-8").splitlines() if file.exists() else []:
        try:
            entry = json.loads(line)
        except ValueError:
            break
        if "ended" in entry:
            cases.append(entry["ended"])
    return cases


def read_all(directory):
    runs = [Run(file.parent) for file in sorted(directory.glob("*/job.json"))]
    if not runs:
        raise BadResults(f"{directory} holds no results of compare_peers.py")
    return runs


def size_text(size):
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit:
            return f"{size / unit:g} {name}"
    return f"{size} B"
