#!/bin/bash
# Checks RDMA between the nodes of an allocation:  sbatch --nodes=64 mesh.sbatch
#SBATCH --job-name=rdmadoctor
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=15
set -euo pipefail

# By this the ranks know each other. srun hands it on with the rest of the environment.
RDMADOCTOR_TOKEN=$(head -c 24 /dev/urandom | base64)
export RDMADOCTOR_TOKEN

# The others must outlive a rank that dies. There is no --propagate here, so that the ranks get the
# memlock limit that your other jobs get.
srun --kill-on-bad-exit=0 --wait=0 rdmadoctor mesh --timeout 840 "$@"
