#!/usr/bin/env python3
"""Times ll beside NCCL and MSCCL++ on one GPU, and judges it against the performance targets."""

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
import summarise_peers

HOME = Path(__file__).resolve().parent.parent
SECONDS_TO_CLEAN_UP = 10


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row:8} {text}" for row, text in peer_jobs.ROWS.items()),
    )
    parser.add_argument("--nccl", type=Path, help="libnccl.so of NCCL 2.30 or newer")
    parser.add_argument("--mscclpp", type=Path, help="libmscclpp_nccl.so")
    parser.add_argument("--rows", default=",".join(peer_jobs.ROWS), help="default: all")
    parser.add_argument("--ranks", default="2,4,8", help="default: %(default)s")
    parser.add_argument("--out", type=Path, help="a directory; jobs run again replace their results")
    parser.add_argument("--hang", type=int, default=6, help="seconds with no progress (%(default)s)")
    parser.add_argument("--limit", type=int, default=45, help="seconds for a job (%(default)s)")
    parser.add_argument("--thorough", action="store_true", help="try every size after a peer fails")
    parser.add_argument("--dry-run", action="store_true", help="only print the commands")
    parser.add_argument("bench", nargs="*", help="more options for bench, after --")
    options = parser.parse_args()
    options.rows = options.rows.split(",")
    for row in set(options.rows) - set(peer_jobs.ROWS):
        parser.error(f"unknown row '{row}'. Known: {', '.join(peer_jobs.ROWS)}")
    if not set(options.ranks.split(",")) <= {"2", "4", "8", "16"}:
        parser.error(f"--ranks takes a list of 2, 4, 8 and 16, not '{options.ranks}'")
    options.libraries = {}
    for peer in ("nccl", "mscclpp"):
        path = getattr(options, peer)
        if path and not path.is_file():
            parser.error(f"--{peer}: there is no file {path}")
        if path:
            options.libraries[peer] = path.resolve()
    options.out = options.out or HOME / "results" / time.strftime("%Y-%m-%dT%H%M%SZ-peers", time.gmtime())
    return options


def launch(command, env, log, limit):
    """The launcher's exit code, or None if it had to be stopped."""
    with subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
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


def run(job, directory, options):
    """Runs one job, and gives the (type, size) cases that it did not reach."""
    arguments = job.arguments(options.libraries, options.hang) + options.bench
    settings = [f"{name}={value}" for name, value in job.env.items()]
    shown = shlex.join([*settings, "launch/ranksum", *arguments])
    if options.dry_run:
        print(shown)
        return []
    directory.mkdir(parents=True, exist_ok=True)
    forget(directory)
    env = {**os.environ, **job.env}
    if job.peer in options.libraries:
        # A peer that was built but not installed keeps its other libraries beside this one.
        search = [str(options.libraries[job.peer].parent), env.get("LD_LIBRARY_PATH")]
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
    began = time.monotonic()
    with open(directory / "log.txt", "w", encoding="utf-8") as log:
        command = [HOME / "launch" / "ranksum", *arguments, "--out", directory]
        code = launch(command, env, log, options.limit)
    record = {"format": peer_results.FORMAT, **dataclasses.asdict(job), "command": shown, "exit": code}
    (directory / "job.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    result = peer_results.Run(directory)
    print(f"{directory.name}: {result.ending()}, {time.monotonic() - began:.1f} s", flush=True)
    return result.unreached()


def forget(directory):
    for name in ("job.json", "result.json", "journal.jsonl"):
        (directory / name).unlink(missing_ok=True)


def follow_ups(job, unreached, thorough):
    """Jobs for what a failure left. Unless thorough, none tries that size or a larger one again."""
    if not job.peer or not unreached:
        return []
    (_, failed_size), rest = unreached[0], unreached[1:]
    sizes_by_type = {}
    for element, size in rest:
        if thorough or size < failed_size:
            sizes_by_type.setdefault(element, []).append(size)
    return [dataclasses.replace(job, types=[t], sizes=sizes) for t, sizes in sizes_by_type.items()]


def main():
    options = parse_arguments()
    jobs = [
        job
        for row in options.rows
        for ranks in map(int, options.ranks.split(","))
        for job in peer_jobs.jobs_of(row, ranks)
    ]
    for peer in sorted({job.peer for job in jobs} - {"", "mpi", *options.libraries}):
        print(f"No --{peer} was given, so the jobs with it are left out.")
        jobs = [job for job in jobs if job.peer != peer]
    # MSCCL++ is the likeliest to hang, so it goes last.
    for first in sorted(jobs, key=lambda job: job.peer == "mscclpp"):
        for stale in [] if options.dry_run else options.out.glob(first.name() + ".*"):
            forget(stale)
        queue = [first]
        for attempt, job in enumerate(queue):
            directory = options.out / (job.name() + (f".{attempt}" if attempt else ""))
            queue.extend(follow_ups(job, run(job, directory, options), options.thorough))
    return 0 if options.dry_run else summarise_peers.summarise(options.out)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
    except peer_results.BadResults as problem:
        print(problem, file=sys.stderr)
        sys.exit(2)
