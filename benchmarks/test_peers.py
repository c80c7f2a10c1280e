"""Checks the verdicts on made-up results."""

import dataclasses
import json
import tempfile
import unittest
import xml.etree.ElementTree
from pathlib import Path

import best_peer_chart
import best_peer_targets
import compare_peers
import peer_jobs
import peer_results
import peer_targets
import peer_variants
import summarise_peers
from peer_variants import Variant

KIB = peer_jobs.KIB


class Verdicts(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.out = Path(scratch.name)

    def add(self, row, peer, setting, times, code=0, wrong=None):
        """A job of two ranks in format 1; `times` gives for each size ll's time and the peer's, or None."""
        job = dict(row=row, ranks=2, sizes=list(times), options="-G 1", peer=peer, setting=setting, env={}, types=["float"])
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
        directory = self.out / "-".join(filter(None, (row, "np2", peer, setting)))
        directory.mkdir()
        record = {"format": 1, **job, "command": "", "exit": code}
        (directory / "job.json").write_text(json.dumps(record))
        (directory / "result.json").write_text(json.dumps({"format": 1, "cases": cases}))

    def target(self, words):
        runs = peer_results.read_all(self.out)
        return next(t for t in best_peer_targets.targets(runs) + peer_targets.targets(runs) if words in t.case)

    def add_job(self, rows, peers, cases, collectives=("all_reduce",), gpu="H100", element="float"):
        """Each of `cases` is a back end, a size, a time and what else sets it apart. A peer is its own back end."""
        variants = [Variant(peer.rstrip("2"), peer) for peer in peers]
        job = peer_jobs.Job(rows, 2, "", variants, types=[element], collectives=list(collectives))
        usual = {"type": element, "method": "graph-loop", "status": "pass"}
        cases = [
            {**usual, "backend": backend, "bytes": size, "time_us": {"median": time}, **dict(*more)}
            for backend, size, time, *more in cases
        ]
        directory = Path(tempfile.mkdtemp(dir=self.out))
        (directory / "job.json").write_text(json.dumps({"format": 2, **dataclasses.asdict(job), "command": "", "exit": 0}))
        result = {"format": 1, "cases": cases, "environment": {"gpus": [{"name": gpu}]}}
        (directory / "result.json").write_text(json.dumps(result))

    def ratios(self, words, rule=0):
        return list(self.target(words).rules[rule].ratios().values())

    def test_best_peer_is_the_fastest_right_variant_beside_ll_of_the_same_run(self):
        first = [("ll", KIB, 1), ("vllm", KIB, 9), ("vllm2", KIB, 1, {"status": "wrong"})]
        self.add_job({"best": [KIB, 10 * KIB]}, ["vllm", "vllm2"], [*first, ("ll", 10 * KIB, 2), ("vllm2", 10 * KIB, 6)])
        self.add_job({"best": [KIB]}, ["mine"], [("ll", KIB, 2), ("mine", KIB, 4)])
        self.assertEqual(sorted(self.ratios("against the best peer")), [2, 3])

    def test_best_peer_target_is_met_only_with_every_named_peer(self):
        for peer in peer_variants.KNOWN:
            self.add_job({"best": [KIB]}, [peer], [("ll", KIB, 1), (peer, KIB, 2)])
            self.assertEqual(self.target("best peer").verdict(), "met" if peer == "nccl" else "partly measured")
        self.add_job({"best": [2 * KIB]}, ["nccl"], [("ll", 2 * KIB, 1), ("nccl", 2 * KIB, 0.9)])
        self.assertEqual(self.ratios("best peer"), [2])
        self.assertEqual(self.target("best peer").verdict(), "missed")

    def test_cases_of_one_job_are_told_apart(self):
        kinds = [
            {"name": "symmetric"},
            {"collective": "all_gather"},
            {"collective": "all_gather", "name": "symmetric"},
            {"collective": "alltoall"},
            {"method": "graph-dependent"},
        ]
        cases = [case for time, kind in enumerate(kinds, 2) for case in (("ll", KIB, 1, kind), ("nccl", KIB, time, kind))]
        rows = dict.fromkeys(["symmetric", "collectives", "dependent"], [KIB])
        self.add_job(rows, ["nccl"], cases, ["all_reduce", "all_gather", "alltoall"])
        found = [("symmetric kernels", 0), ("all_gather", 0), ("all_gather", 2), ("alltoall", 0), ("dependent", 0)]
        self.assertEqual([self.ratios(*each) for each in found], [[2], [3], [4], [5], [6]])
        self.assertEqual(self.target("alltoall").verdict(), "partly measured")
        self.assertEqual(self.target("reduce_scatter").verdict(), "not measured")

    def test_fused_row_has_whole_tokens_and_needs_every_case(self):
        fused = {"collective": "all_reduce_rmsnorm"}
        for sizes, verdict in (([10 * KIB, 20 * KIB], "met"), ([20 * KIB, 40 * KIB], "partly measured")):
            cases = [("ll", 20 * KIB, 1, fused), ("flashinfer", 20 * KIB, 2, fused)]
            self.add_job({"fused": sizes}, ["flashinfer"], cases, fused.values())
            self.assertEqual(self.target("fused").verdict(), verdict)

    def test_peer_with_a_separate_norm_is_not_the_fused_kernel(self):
        fused = {"collective": "all_reduce_rmsnorm"}
        cases = [("ll", 20 * KIB, 1, fused), ("flashinfer", 20 * KIB, 2, {**fused, "algorithm": "a+separate-norm"})]
        self.add_job({"fused": [20 * KIB]}, ["flashinfer"], cases, fused.values())
        self.assertEqual(self.target("fused").verdict(), "not measured")

    def test_built_in_choice_is_held_to_the_fastest_candidate_on_both_gpus(self):
        for gpu, built_in, verdict in (("H100", 2.1, "partly measured"), ("H200", 2.1, "met"), ("A100", 2.3, "missed")):
            details = {"built_in_us": built_in, "candidates_us": {"a": 3, "b": 2}}
            cases = [
                ("ll", KIB, 2.04, {"method": "graph", "name": name, "details": details})
                for name in best_peer_targets.TUNED_BUFFERS.values()
            ]
            self.add_job({"tuned": [KIB]}, [], cases, gpu=gpu)
            self.assertEqual(self.target("--tune").verdict(), verdict)

    def test_ll_is_held_to_bare_mpi(self):
        self.add_job({"bare-mpi": [KIB]}, [], [("ll", KIB, 5), (None, KIB, 4, {"name": "bare MPI", "method": "loop"})])
        self.assertEqual((self.ratios("bare MPI"), self.target("bare MPI").verdict()), ([1.25], "missed"))

    def test_variants_share_a_job_unless_their_settings_clash(self):
        lines = ("a x", "a y", "a z N=1", "b w N=2", "c v N=1", "c u N=1 ranks=4", "d t rows=fused")
        variants = [peer_variants.parse(line.split(), peer_jobs.ROWS) for line in lines]
        jobs = peer_jobs.jobs_of(["best"], 2, variants, False)
        self.assertEqual(
            [([v.backend for v in job.variants], job.settings()) for job in jobs],
            [(["x", "y", "w"], {"N": "2"}), (["z", "v"], {"N": "1"})],
        )

    def test_bad_peer_is_refused(self):
        for line in ("a", "<b> x", "a ll", "a x,y", "a py:/no/file.py", "a x rows=tiny", "a x ranks=", "a x fast"):
            with self.subTest(line), self.assertRaises(peer_variants.BadPeer):
                peer_variants.parse(line.split(), peer_jobs.ROWS)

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

    def test_job_without_a_peer_that_ran_out_of_time_is_no_failure_of_ll(self):
        cases = [("ll", KIB, 4), (None, KIB, 4, {"name": "bare MPI", "method": "loop"})]
        self.add_job({"bare-mpi": [KIB, 2 * KIB]}, [], cases)
        (file,) = self.out.glob("*/job.json")
        for code, verdict in ((None, "partly measured"), (4, "missed: ll failed")):
            file.write_text(json.dumps({**json.loads(file.read_text()), "exit": code}))
            self.assertEqual(self.target("bare MPI").verdict(), verdict)

    def test_chart_has_a_point_for_each_ratio_and_time_on_a_log_scale(self):
        cases = [("ll", KIB, 1), ("nccl", KIB, 10), ("ll", 2 * KIB, 100), ("nccl", 2 * KIB, 100)]
        self.add_job({"best": [KIB, 2 * KIB]}, ["nccl"], cases, element="bfloat16")
        chart = xml.etree.ElementTree.fromstring(best_peer_chart.svg(peer_results.read_all(self.out)))
        tenfold, level, ten, _, one, hundred = (float(point.get("cy")) for point in chart.findall("{*}circle"))
        self.assertAlmostEqual(one - ten, ten - hundred, delta=0.2)
        self.assertGreater(one, ten)
        self.assertGreater(level, tenfold)

    def test_newer_format_is_refused_by_name(self):
        (self.out / "job").mkdir()
        (self.out / "job" / "job.json").write_text('{"format": 3}')
        with self.assertRaisesRegex(peer_results.BadResults, "job.json has format 3"):
            peer_results.read_all(self.out)

    def test_after_a_hang_the_others_go_on_and_the_culprit_runs_the_smaller_sizes(self):
        job = peer_jobs.Job({"best": [1, 2, 3]}, 8, "", [Variant("a", "x"), Variant("b", "y")])
        cases = [("float", 2), ("float", 3), ("bfloat16", 1), ("bfloat16", 2), ("bfloat16", 3)]
        unreached = [("all_reduce", *case) for case in cases]
        for culprit, thorough, expected in (
            ("x", False, [("b", [1, 2, 3]), ("a", [1])]),
            ("x", True, [("b", [1, 2, 3]), ("a", [3]), ("a", [1, 2, 3])]),
            (None, False, [("a", [1, 2, 3]), ("b", [1, 2, 3])]),
            ("ll", True, []),
        ):
            jobs = compare_peers.follow_ups(job, unreached, culprit, thorough)
            self.assertEqual([(*(v.peer for v in j.variants), j.sizes()) for j in jobs], expected)


if __name__ == "__main__":
    unittest.main()
