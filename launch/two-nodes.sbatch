#!/usr/bin/env bash
# Runs one command, by default check, across two nodes.
#   sbatch [SITE OPTIONS] two-nodes.sbatch [--home INSTALLATION] [--results ROOT] [--setup FILE]
#       [--starter mpirun|srun] [COMMAND] [OPTIONS]
#
# GPUs are asked for by node, not by task: a task that is shown only its own GPU cannot use CUDA IPC.
#SBATCH --job-name=ranksum-two-nodes
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gres=gpu:8
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:30:00

# Slurm runs a copy of this file, so the installation is --home, RANKSUM_HOME, or where the original is.
home=${RANKSUM_HOME:-$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/launch/[a-z-]*\.sbatch.*|\1|p')}
[[ $(printf '\n%s' "$@") =~ $'\n'--home[=$'\n']([^$'\n']*) ]] && home=${BASH_REMATCH[1]}
# shellcheck source=launch/parts/batch.sh
source "$home/launch/parts/batch.sh" || { echo "ranksum: no installation in '$home'. Give --home." >&2 && exit 2; }
run_command "$@"
