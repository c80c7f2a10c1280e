"""Reads what compare_peers.py left in a directory."""

import json
from itertools import product

from peer_jobs import COLLECTIVES, RIVALS, is_planned
from peer_variants import without_directory

FORMAT = 2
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


class JobResult:
    """One job: what it was to time, and the cases that it recorded."""

    def __init__(self, directory):
        self.job = read_json(directory / "job.json", FORMAT)
        file = directory / "result.json"
        self.result = read_json(file, RESULT_FORMAT) if file.exists() else {}
        self.cases = self.result.get("cases", []) + journalled(directory / "journal.jsonl")
        if self.job["format"] == 1:
            self.job.update(as_format_2(self.job, self.cases))

    def ending(self):
        return ENDINGS.get(self.job["exit"], f"exit code {self.job['exit']}")

    def started(self):
        return self.job["exit"] != NOT_STARTED

    def failures(self):
        return [case for case in self.cases if case["status"] not in ("pass", "unsupported")]

    def faults(self):
        """The failures other than refusals."""
        return [case for case in self.failures() if (case.get("failures") or [{}])[0].get("kind") != "refused"]

    def stopped_by(self):
        """The back end that the job ended in, if that is known."""
        ended = [case for case in self.faults() if case["status"] != "wrong"]
        return (ended[0] if ended else self.result.get("running") or {}).get("backend")

    def unreached(self):
        """As (collective, type, size), in the order of the job."""
        ended = {(c.get("collective", "all_reduce"), c.get("type"), c.get("bytes")) for c in self.cases if "time_us" in c}
        sizes = sorted({size for own in self.job["rows"].values() for size in own})
        planned = product(self.job["collectives"], self.job["types"], sizes)
        return [case for case in planned if is_planned(*case) and case not in ended]

    def runs(self):
        for row in self.job["rows"]:
            rivals = [
                variant
                for variant in self.job["variants"]
                if variant["peer"] in RIVALS.get(row, [variant["peer"]])
                and (row == "enqueue" or row in (variant["rows"] or [row]))
            ]
            collectives = [each for each in COLLECTIVES.get(row, ["all_reduce"]) if each in self.job["collectives"]]
            for collective, variant in product(collectives, rivals if self.job["variants"] else [None]):
                yield Run(self, row, collective, variant)


def as_format_2(job, cases):
    """Format 1 had one row and at most one peer, and its small row also had the time to enqueue."""
    backend = next((case["backend"] for case in cases if case.get("backend", "ll") != "ll"), job["peer"])
    rows = [job["row"], "enqueue"] if (job["row"], job["peer"]) == ("small", "nccl") else [job["row"]]
    variants = [{"peer": job["peer"], "backend": backend, "rows": []}] if job["peer"] else []
    return {"rows": dict.fromkeys(rows, job["sizes"]), "variants": variants, "collectives": ["all_reduce"]}


class Run:
    """What one job holds for one row, collective and variant of a peer."""

    def __init__(self, whole, row, collective, variant):
        self.whole, self.job, self.result = whole, whole.job, whole.result
        self.row, self.ranks, self.collective = row, whole.job["ranks"], collective
        self.peer, self.backend = (variant["peer"], variant["backend"]) if variant else ("", "")
        self.cases = [
            case
            for case in whole.cases
            if case.get("backend") in (None, "ll", self.backend) and case.get("collective", "all_reduce") == collective
        ]

    def source(self):
        return " ".join(filter(None, (self.peer, without_directory(self.backend), self.job["setting"])))

    def gpu(self):
        return next((gpu["name"] for gpu in self.result.get("environment", {}).get("gpus", [])), "the CPU")

    def ending(self):
        return self.whole.ending()

    def started(self):
        return self.whole.started()

    def ll_failed(self):
        """With no peer in the job, only ll can have ended it, unless it ran out of time."""
        if not self.peer and self.job["exit"] not in (0, None, NOT_STARTED):
            return True
        return any(case.get("backend") == "ll" for case in self.whole.failures())

    def planned(self):
        cases = product(self.job["types"], self.job["rows"][self.row])
        return [case for case in cases if is_planned(self.collective, *case)]

    def has_time_of_peer(self, method):
        return any((c.get("backend"), c.get("method"), c["status"]) == (self.backend, method, "pass") for c in self.cases)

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
        unreached = self.whole.unreached()
        if (self.collective, element, size) not in unreached:
            return "unsupported"
        if self.started() and unreached[0] != (self.collective, element, size):
            return f"not tried after the job's {self.ending()} at {size_text(unreached[0][2])}"
        return self.ending()

    def is_wrong_for_ll(self):
        return any(case.get("backend") == "ll" and case["status"] == "wrong" for case in self.whole.cases)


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
    runs = [run for file in sorted(directory.glob("*/job.json")) for run in JobResult(file.parent).runs()]
    if not runs:
        raise BadResults(f"{directory} holds no results of compare_peers.py")
    return runs


def size_text(size):
    for unit, name in ((1 << 20, "MiB"), (1 << 10, "KiB")):
        if size >= unit:
            return f"{size / unit:g} {name}"
    return f"{size} B"
