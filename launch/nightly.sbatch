#!/usr/bin/env bash
# Runs doctor, sweep and bench, compares with the last good night, and writes the report.
#   sbatch [SITE OPTIONS] nightly.sbatch [--home INSTALLATION] [--results ROOT] [--setup FILE]
#       [--starter mpirun|srun] [OPTIONS OF ranksum nightly]
#
# GPUs are asked for by node, not by task: a task that is shown only its own GPU cannot use CUDA IPC.
#SBATCH --job-name=ranksum-nightly
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=8
#SBATCH --gres=gpu:8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm runs a copy of this file, so the installation is --home, RANKSUM_HOME, or where the original is.
home=${RANKSUM_HOME:-$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/launch/[a-z-]*\.sbatch.*|\1|p')}
[[ $(printf '\n%s' "$@") =~ $'\n'--home[=$'\n']([^$'\n']*) ]] && home=${BASH_REMATCH[1]}
# shellcheck source=launch/parts/batch.sh
source "$home/launch/parts/batch.sh" || { echo "ranksum: no installation in '$home'. Give --home." >&2 && exit 2; }
run_night "$@"
