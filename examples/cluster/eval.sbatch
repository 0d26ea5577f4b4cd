#!/bin/bash
# Plays one run as a Slurm job array. Its tasks write to one folder, which they must all see.
#
#     sbatch eval.sbatch GRAPH --episodes FILE --out DIR
#     sbatch --array=0-63 --gpus-per-task=1 eval.sbatch GRAPH --episodes FILE --out DIR
#
# Submit it again to play whatever is missing, with any size of array.
#SBATCH --job-name=agent-canvas-eval
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --output=eval-%A_%a.log
set -euo pipefail

count=${SLURM_ARRAY_TASK_COUNT:?submit this with sbatch}
if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != count)); then
  echo "the array must have no gaps, as in --array=0-7" >&2
  exit 2
fi
exec "${AGENT_CANVAS_PROGRAM:-agent-canvas}" eval "$@" \
  --shard "$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$count" --workers "${SLURM_CPUS_PER_TASK:-1}"
