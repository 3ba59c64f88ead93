#include "cli/parsing/mesh_launch.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "cli/parsing/values.hpp"
#include "tests/unit/support.hpp"

using namespace rdmadoctor;

namespace {

// "slurm 1/4 node1:18600", or the complaint.
std::string place_under(std::string_view variables, const MeshLaunch& launch = {}) {
  const auto environment = [&](const char* name) {
    const Strings settings = split(variables, " ");
    const auto* found = find_where(
        settings, [&](const std::string& it) { return it.starts_with(std::string(name) + "="); });
    return found != nullptr ? found->substr(found->find('=') + 1) : "";
  };
  try {
    const RankConfig place = read_rank_config(launch, environment);
    return std::string(trim(fmt::format("{} {}/{} {} {}", name_of(place.launcher), place.rank,
                                        place.size, place.coordinator.at(0).text(), place.host)));
  } catch (const BadValue& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a rank learns its place from the innermost launcher") {
  const std::string srun =
      "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_NODELIST=n[08-11] SLURMD_NODENAME=n09 ";
  const std::string mpirun = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 ";
  CHECK(place_under(srun + "MASTER_ADDR=stale WORLD_SIZE=32") == "slurm 1/4 n08:18600 n09");
  CHECK(place_under(srun + "RANK=9 WORLD_SIZE=32 MASTER_ADDR=m MASTER_PORT=29500") ==
        "torchrun 9/32 m:18600 n09");
  CHECK(place_under(srun, {.port = 7000}) == "slurm 1/4 n08:7000 n09");
  CHECK(place_under(srun, {0, 2, Endpoint{"a", 5}, {}, "me"}) == "unknown 0/2 a:5 me");
  CHECK(place_under(mpirun + "OMPI_MCA_orte_hnp_uri=77.0;tcp://127.0.0.1,192.0.2.7:4000") ==
        "open_mpi 2/3 192.0.2.7:18600");
  CHECK(place_under(mpirun + srun + "SLURM_JOB_NODELIST=n[07-11]") == "open_mpi 2/3 n07:18600");
  CHECK(place_under(mpirun + "OMPI_COMM_WORLD_LOCAL_SIZE=3") == "open_mpi 2/3 localhost:18600");
  CHECK(place_under("PMI_RANK=1 PMI_SIZE=2 MPI_LOCALNRANKS=2") == "pmi 1/2 localhost:18600");
  CHECK(place_under("PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 "
                    "SLURM_JOB_NODELIST=n[1-2]") == "pmi 1/2 n1:18600");
  CHECK(place_under("PMI_RANK=1 PMI_SIZE=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 "
                    "SLURM_STEP_NODELIST=n[1-2]")
            .starts_with("slurm 1/2"));
  CHECK(place_under("JOB_COMPLETION_INDEX=3 WORLD_SIZE=8 MASTER_ADDR=mesh-0.mesh NODE_NAME=w3") ==
        "kubernetes 3/8 mesh-0.mesh:18600 w3");
}

TEST_CASE("a launch that lacks something says what") {
  CHECK(mentions(place_under(""), "--rank, --ranks and --coordinator"));
  CHECK(mentions(place_under("SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_NTASKS=4"), "srun"));
  CHECK(mentions(place_under("JOB_COMPLETION_INDEX=1"), "WORLD_SIZE"));
  CHECK(mentions(place_under("RANK=1 WORLD_SIZE=2"), "MASTER_ADDR"));
  CHECK(mentions(place_under("RANK=2 WORLD_SIZE=2"), "count from 0"));
  CHECK(mentions(place_under("RANK=0 WORLD_SIZE=1"), "at least 2"));
  CHECK(place_under("RANK=x WORLD_SIZE=2").starts_with("RANK: "));
}

TEST_CASE("Slurm's host lists") {
  CHECK(join(expand_host_list("a,gpu[08-10,7],r[1-2]n[9-10]x"), " ") ==
        "a gpu08 gpu09 gpu10 gpu7 r1n9x r1n10x r2n9x r2n10x");
  for (const char* text : {"", "a,", "a,,b", "a[", "a]", "a[]", "a[2-1]", "a[1-]", "a[x]",
                           "a[1[2]]", "a[0-4294967295]", "[0-999][0-999]"}) {
    CHECK_THROWS_AS(expand_host_list(text), BadValue);
  }
}

TEST_CASE("any host list is refused or gives names that are themselves a list") {
  Dice dice;
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    const auto text = dice.text("n0", 2) + "[" + dice.text("0123-,", 4) + dice.text("]]],[n1", 4);
    Strings hosts;
    try {
      hosts = expand_host_list(text);
    } catch (const BadValue&) {
      continue;
    }
    ++accepted;
    CHECK(expand_host_list(join(hosts, ",")) == hosts);
  }
  CHECK(accepted > 100);
}
