#pragma once

#include <cstdint>
#include <vector>

namespace rdmadoctor {

// Explains the good and bad results of tests between pairs by as few causes as possible. A member
// of a pair is a port or a rank, which the caller has numbered.
using Member = std::uint32_t;
using Members = std::vector<Member>;

struct PairResult {
  Member from = 0;
  Member to = 0;
  bool bad = false;
  bool retest = false;
  // Indices into MeshRun::tests and that test's rails.
  std::uint32_t test = 0;
  std::uint32_t rail = 0;
};
using PairResults = std::vector<PairResult>;

// A failure counts even if it could not be retested. An outlier counts only if it recurs.
enum class ConfirmationRule { failure, outlier };

struct FaultyMember {
  Member member = 0;
  PairResults failures;  // one for each partner
  std::size_t partners = 0;
};

// Groups that work within themselves and not with each other, the largest first.
struct Partition {
  std::vector<Members> groups;
  PairResults failures;
};

// A retest that would decide a doubt: any member of one of `Blame::groups` with any of another.
struct WantedTest {
  std::uint32_t group = 0;
  std::uint32_t other = 0;
};

struct Blame {
  std::vector<FaultyMember> faulty_members;
  std::vector<Partition> partitions;
  PairResults pairs;          // both ends work with others
  PairResults undecided;      // no pair works that they could be compared with
  std::size_t recovered = 0;  // pairs that were bad, and good when tried again

  std::vector<Members> groups;  // members connected by good results; each is in one
  std::vector<WantedTest> wanted_tests;
  PairResults unconfirmed;  // bad once, and not yet retested
};

// The results must be in the order in which the tests ran.
Blame assign_blame(std::size_t members, PairResults results, ConfirmationRule proof);

}  // namespace rdmadoctor
