#!/usr/bin/env python3
"""Times ll beside other libraries on one GPU, and judges it against the performance targets."""

import argparse
import dataclasses
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
import peer_jobs
import peer_results
import peer_variants
import summarise_peers

HOME = Path(__file__).resolve().parent.parent
SECONDS_TO_CLEAN_UP = 10
BEGAN = time.monotonic()


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__,
        fromfile_prefix_chars="@",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row:12} {text}" for row, text in peer_jobs.ROWS.items()),
    )
    parser.convert_arg_line_to_args = lambda line: shlex.split(line.lstrip("\ufeff"), comments=True)
    parser.add_argument(
        "--peer",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME BACKEND", "SETTING"),
        help="any --backend of bench, with VARIABLE=VALUE, rows=LIST and ranks=LIST; repeat a name for its variants",
    )
    parser.add_argument("--nccl", type=Path, help="libnccl.so of NCCL 2.30 or newer")
    parser.add_argument("--mscclpp", type=Path, help="libmscclpp_nccl.so")
    parser.add_argument("--rows", default=",".join(peer_jobs.TARGET_ROWS), help="default: %(default)s")
    parser.add_argument("--ranks", default="2,4,8", help="default: %(default)s")
    parser.add_argument("--out", type=Path, help="a directory; jobs run again replace their results")
    parser.add_argument("--hang", type=int, default=6, help="seconds with no progress (%(default)s)")
    parser.add_argument("--limit", type=int, default=60, help="seconds for a job (%(default)s)")
    parser.add_argument("--budget", type=int, help="seconds after which no further job starts")
    parser.add_argument(
        "--thorough", action="store_true", help="try more of NCCL's settings, and every size after a peer fails"
    )
    parser.add_argument("--dry-run", action="store_true", help="only print the commands")
    parser.add_argument("bench", nargs="*", help="more options for bench, after --")
    try:
        options = parser.parse_args()
    except ValueError as problem:
        parser.error(f"a file of options cannot be read: {problem}")
    options.rows = options.rows.split(",")
    for row in set(options.rows) - set(peer_jobs.ROWS):
        parser.error(f"unknown row '{row}'. Known: {', '.join(peer_jobs.ROWS)}")
    if not set(options.ranks.split(",")) <= {"2", "4", "8", "16"}:
        parser.error(f"--ranks takes a list of 2, 4, 8 and 16, not '{options.ranks}'")
    options.ranks = [int(count) for count in options.ranks.split(",")]
    options.variants = []
    for peer in ("nccl", "mscclpp"):
        path = getattr(options, peer)
        if path and not path.is_file():
            parser.error(f"--{peer}: there is no file {path}")
    if options.nccl:
        options.variants += peer_jobs.nccl_variants(options.nccl.resolve(), options.ranks, options.thorough)
    if options.mscclpp:
        options.variants.append(peer_jobs.mscclpp_variant(options.mscclpp.resolve()))
    try:
        options.variants += [peer_variants.parse(words, peer_jobs.ROWS) for words in options.peer]
    except peer_variants.BadPeer as problem:
        parser.error(f"--peer: {problem}")
    options.out = options.out or HOME / "results" / time.strftime("%Y-%m-%dT%H%M%SZ-peers", time.gmtime())
    options.out = options.out.resolve()
    return options


def launch(command, env, log, limit):
    """The launcher's exit code, or None if it had to be stopped."""
    with subprocess.Popen(
        command, cwd=HOME, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    ) as process:
        try:
            return process.wait(limit)
        except subprocess.TimeoutExpired:
            return None
        finally:
            # On TERM the launcher ends its ranks and its MPS daemon.
            process.terminate()
            try:
                process.wait(SECONDS_TO_CLEAN_UP)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


def shown(job, options, backend=lambda name: name):
    settings = [f"{name}={value}" for name, value in job.settings().items()]
    return shlex.join([*settings, "launch/ranksum", *job.arguments(options.hang, backend), *options.bench])


def run(job, directory, options):
    """Runs one job, and gives the jobs for what it did not reach."""
    if options.dry_run:
        print(shown(job, options))
        return []
    directory.mkdir(parents=True, exist_ok=True)
    forget(directory)
    env = {**os.environ, **job.settings()}
    # A peer that was built but not installed keeps its other libraries beside this one.
    search = [str(Path(v.backend[len("nccl:") :]).parent) for v in job.variants if v.backend.startswith("nccl:")]
    if search:
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, [*search, env.get("LD_LIBRARY_PATH")]))
    began = time.monotonic()
    if options.budget is not None and began - BEGAN >= options.budget:
        code = peer_results.NOT_STARTED
    else:
        arguments = [*job.arguments(options.hang), *options.bench, "--out", directory]
        with open(directory / "log.txt", "w", encoding="utf-8") as log:
            code = launch([HOME / "launch" / "ranksum", *arguments], env, log, options.limit)
    # The command is published, so it leaves out the libraries' directories.
    command = shown(job, options, peer_variants.without_directory)
    record = {"format": peer_results.FORMAT, **dataclasses.asdict(job), "command": command, "exit": code}
    (directory / "job.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    result = peer_results.JobResult(directory)
    ending = "passed, with refusals" if code == 3 and result.failures() and not result.faults() else result.ending()
    print(f"{directory.name}: {ending}, {time.monotonic() - began:.1f} s", flush=True)
    for case in result.faults()[:1]:
        print(f"  {case.get('backend', case.get('name'))}: {case['status']}; see {directory}/log.txt", flush=True)
    return follow_ups(job, result.unreached(), result.stopped_by(), options.thorough) if result.started() else []


def forget(directory):
    for name in ("job.json", "log.txt", "result.json", "journal.jsonl"):
        (directory / name).unlink(missing_ok=True)


def follow_ups(job, unreached, culprit, thorough):
    """Jobs for what a failure left. Unless thorough, the culprit does not try that size or a larger one again."""
    if not job.variants or not unreached or culprit == "ll":
        return []
    guilty = [variant for variant in job.variants if variant.backend == culprit or len(job.variants) == 1]
    if not guilty:
        half = len(job.variants) // 2
        return [job.narrowed(unreached, variants) for variants in (job.variants[:half], job.variants[half:])]
    others = [variant for variant in job.variants if variant not in guilty]
    (*_, failed_size), rest = unreached[0], unreached[1:]
    cases_by_type = {}
    for case in rest:
        if thorough or case[2] < failed_size:
            cases_by_type.setdefault(case[:2], []).append(case)
    retries = [job.narrowed(cases, guilty) for cases in cases_by_type.values()]
    return [job.narrowed(unreached, others), *retries] if others else retries


def main():
    options = parse_arguments()
    jobs = [
        job for ranks in options.ranks for job in peer_jobs.jobs_of(options.rows, ranks, options.variants, options.thorough)
    ]
    for row in options.rows:
        if not any(row in job.rows for job in jobs):
            print(f"The row {row} is left out: none of its peers or rank counts was given.")
    # If the budget runs out, the first rows are whole.
    order = [*peer_jobs.ROWS, "enqueue"]
    for first in sorted(jobs, key=lambda job: min(map(order.index, job.rows))):
        for stale in [] if options.dry_run else options.out.glob(first.name() + ".*"):
            forget(stale)
        queue = [first]
        for attempt, job in enumerate(queue):
            directory = options.out / (first.name() + (f".{attempt}" if attempt else ""))
            queue.extend(run(job, directory, options))
    if options.dry_run:
        return 0
    print(f"The jobs took {time.monotonic() - BEGAN:.0f} s.")
    return summarise_peers.summarise(options.out)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except peer_results.BadResults as problem:
        print(problem, file=sys.stderr)
        sys.exit(2)
