#!/bin/bash
# Checks RDMA between the nodes of an allocation:  sbatch --nodes=64 mesh.sbatch
#SBATCH --job-name=rdmadoctor
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=15
set -euo pipefail

# The ranks authenticate each other with this secret. srun passes it on in the environment.
RDMADOCTOR_TOKEN=$(head -c 24 /dev/urandom | base64)
export RDMADOCTOR_TOKEN

# These flags keep the other ranks running if one dies. --propagate is left out, so that the ranks
# get the same memlock limit as your other jobs.
srun --kill-on-bad-exit=0 --wait=0 rdmadoctor mesh --timeout 840 "$@"
