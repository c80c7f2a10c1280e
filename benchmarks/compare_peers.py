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
BEGAN = time.monotonic()


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {row:10} {text}" for row, text in peer_jobs.ROWS.items()),
    )
    parser.add_argument("--nccl", type=Path, help="libnccl.so of NCCL 2.30 or newer")
    parser.add_argument("--mscclpp", type=Path, help="libmscclpp_nccl.so")
    parser.add_argument("--rows", default=",".join(peer_jobs.TARGET_ROWS), help="default: %(default)s")
    parser.add_argument("--ranks", default="2,4,8", help="default: %(default)s")
    parser.add_argument("--out", type=Path, help="a directory; jobs run again replace their results")
    parser.add_argument("--hang", type=int, default=6, help="seconds with no progress (%(default)s)")
    parser.add_argument("--limit", type=int, default=45, help="seconds for a job (%(default)s)")
    parser.add_argument("--budget", type=int, help="seconds after which no further job starts")
    parser.add_argument(
        "--thorough", action="store_true", help="try more of NCCL's settings, and every size after a peer fails"
    )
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


def shown(job, libraries, options):
    settings = [f"{name}={value}" for name, value in job.env.items()]
    return shlex.join([*settings, "launch/ranksum", *job.arguments(libraries, options.hang), *options.bench])


def run(job, directory, options):
    """Runs one job, and gives the (type, size) cases that it did not reach."""
    if options.dry_run:
        print(shown(job, options.libraries, options))
        return []
    directory.mkdir(parents=True, exist_ok=True)
    forget(directory)
    env = {**os.environ, **job.env}
    if job.peer in options.libraries:
        # A peer that was built but not installed keeps its other libraries beside this one.
        search = [str(options.libraries[job.peer].parent), env.get("LD_LIBRARY_PATH")]
        env["LD_LIBRARY_PATH"] = ":".join(filter(None, search))
    began = time.monotonic()
    if options.budget is not None and began - BEGAN >= options.budget:
        code = peer_results.NOT_STARTED
    else:
        arguments = [*job.arguments(options.libraries, options.hang), *options.bench, "--out", directory]
        with open(directory / "log.txt", "w", encoding="utf-8") as log:
            code = launch([HOME / "launch" / "ranksum", *arguments], env, log, options.limit)
    # The command is published, so it leaves out the libraries' directories.
    command = shown(job, {peer: path.name for peer, path in options.libraries.items()}, options)
    record = {"format": peer_results.FORMAT, **dataclasses.asdict(job), "command": command, "exit": code}
    (directory / "job.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    result = peer_results.Run(directory)
    print(f"{directory.name}: {result.ending()}, {time.monotonic() - began:.1f} s", flush=True)
    for case in result.failures()[:1]:
        print(f"  {case.get('backend', case.get('name'))}: {case['status']}; see {directory}/log.txt", flush=True)
    return result.unreached() if result.started() else []


def forget(directory):
    for name in ("job.json", "log.txt", "result.json", "journal.jsonl"):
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
        for job in peer_jobs.jobs_of(row, ranks, options.thorough)
    ]
    for peer in sorted({job.peer for job in jobs} - {"", "mpi", *options.libraries}):
        print(f"No --{peer} was given, so the jobs with it are left out.")
        jobs = [job for job in jobs if job.peer != peer]
    # MSCCL++ is the likeliest to hang, as its grids do not shrink with more ranks, so it goes last.
    for first in sorted(jobs, key=lambda job: job.ranks if job.peer == "mscclpp" else 0):
        for stale in [] if options.dry_run else options.out.glob(first.name() + ".*"):
            forget(stale)
        queue = [first]
        for attempt, job in enumerate(queue):
            directory = options.out / (job.name() + (f".{attempt}" if attempt else ""))
            queue.extend(follow_ups(job, run(job, directory, options), options.thorough))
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
