"""Checks the verdicts on made-up results."""

import dataclasses
import json
import tempfile
import unittest
import xml.etree.ElementTree
from pathlib import Path

import compare_peers
import peer_chart
import peer_jobs
import peer_results
import peer_targets
import summarise_peers

KIB = peer_jobs.KIB


class Verdicts(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.out = Path(scratch.name)

    def add(self, row, peer, setting, times, code=0, wrong=None):
        """A job of two ranks; `times` gives for each size ll's time and the peer's, or None."""
        job = peer_jobs.Job(row, 2, list(times), "-G 1", peer, setting, types=["float"])
        cases = [
            {
                "backend": backend,
                "type": "float",
                "bytes": size,
                "method": "graph-loop",
                "status": "wrong" if backend == wrong else "pass",
                "time_us": {"median": time},
            }
            for size, pair in times.items()
            for backend, time in zip(("ll", "nccl:x"), pair or ())
        ]
        directory = self.out / job.name()
        directory.mkdir()
        record = {"format": 1, **dataclasses.asdict(job), "command": "", "exit": code}
        (directory / "job.json").write_text(json.dumps(record))
        (directory / "result.json").write_text(json.dumps({"format": 1, "cases": cases}))

    def target(self, words):
        return next(t for t in peer_targets.targets(peer_results.read_all(self.out)) if words in t.case)

    def test_one_slower_size_misses_despite_the_mean(self):
        self.add("small", "mscclpp", "", {KIB: (1, 9), 2 * KIB: (1.1, 1)})
        self.assertEqual(self.target("MSCCL++").verdict(), "missed")
        self.assertEqual(self.target("NCCL 2.30").verdict(), "not measured")

    def test_peer_gets_its_best_setting_and_the_ratio_is_from_that_run(self):
        self.add("small", "nccl", "a", {KIB: (1, 9)})
        self.add("small", "nccl", "b", {KIB: (2, 5)})
        target = self.target("NCCL 2.30")
        self.assertEqual(list(target.rules[0].ratios().values()), [2.5])
        self.assertEqual(target.verdict(), "missed")

    def test_what_a_peer_cannot_run_is_named_and_left_out(self):
        self.add("large", "nccl", "", {KIB: (1, 4), 2 * KIB: (1, 2), 4 * KIB: (1, 2)})
        self.add("large", "mscclpp", "", {KIB: (1, 2), 2 * KIB: None, 4 * KIB: None}, code=4)
        target = self.target("faster peer")
        self.assertEqual(list(target.rules[0].ratios().values()), [2, 2, 2])
        self.assertEqual(target.verdict(), "met")
        hung, untried = summarise_peers.omissions(target)
        self.assertIn("MSCCL++, 2 ranks, float, 2 KiB: hang", hung)
        self.assertIn("4 KiB: not tried", untried)

    def test_wrong_result_of_ll_meets_no_target(self):
        self.add("small", "nccl", "a", {KIB: (1, 9)})
        self.add("small", "nccl", "b", {KIB: (1, 9)}, code=1, wrong="ll")
        self.assertEqual(self.target("NCCL 2.30").verdict(), "missed: ll failed")

    def test_hang_of_ll_beside_a_peer_is_not_the_peers(self):
        self.add("small", "nccl", "", {KIB: (1, 9), 2 * KIB: None}, code=4)
        file = self.out / "small-np2-nccl" / "result.json"
        result = json.loads(file.read_text())
        result["cases"].append({"backend": "ll", "name": "closing", "status": "hang"})
        file.write_text(json.dumps(result))
        self.assertEqual(self.target("NCCL 2.30").verdict(), "missed: ll failed")

    def test_job_that_was_cut_short_meets_no_target(self):
        self.add("small", "nccl", "", {KIB: (1, 9)})
        self.add("small", "nccl", "b", {2 * KIB: None}, code=peer_results.NOT_STARTED)
        self.assertEqual(self.target("NCCL 2.30").verdict(), "partly measured")

    def test_chart_has_a_point_for_each_time_on_a_log_scale(self):
        self.add("small", "nccl", "", {KIB: (1, 10), 2 * KIB: (100, 100)})
        chart = xml.etree.ElementTree.fromstring(peer_chart.svg(peer_results.read_all(self.out)))
        one, hundred, ten, _ = (float(point.get("cy")) for point in chart.findall("{*}circle"))
        self.assertAlmostEqual(one - ten, ten - hundred, delta=0.2)
        self.assertGreater(one, ten)

    def test_newer_format_is_refused_by_name(self):
        (self.out / "job").mkdir()
        (self.out / "job" / "job.json").write_text('{"format": 2}')
        with self.assertRaisesRegex(peer_results.BadResults, "job.json has format 2"):
            peer_results.read_all(self.out)

    def test_after_a_hang_other_types_run_the_smaller_sizes(self):
        job = peer_jobs.Job("small", 8, [1, 2, 3], "", "mscclpp")
        unreached = [("float", 2), ("float", 3), ("bfloat16", 1), ("bfloat16", 2), ("bfloat16", 3)]
        for thorough, expected in ((False, [[1]]), (True, [[3], [1, 2, 3]])):
            self.assertEqual([j.sizes for j in compare_peers.follow_ups(job, unreached, thorough)], expected)


if __name__ == "__main__":
    unittest.main()
