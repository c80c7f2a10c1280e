#!/usr/bin/env bash
# Runs one rank so that NCCL sees the two halves of the job on two hosts, as --nodes 2 splits it.
export NCCL_HOSTID=node$((OMPI_COMM_WORLD_RANK * 2 / OMPI_COMM_WORLD_SIZE))
exec "$@"
