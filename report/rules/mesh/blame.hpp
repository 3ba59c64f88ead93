#pragma once

#include <cstdint>
#include <vector>

namespace rdmadoctor {

// Explains a set of good and bad results between pairs of suspects by as few causes as it can. A
// suspect is a number: a port or a rank, as the caller pleases.
using Member = std::uint32_t;
using Members = std::vector<Member>;

struct PairResult {
  Member from = 0;
  Member to = 0;
  bool bad = false;
  bool retest = false;
  // Where the caller has the details.
  std::uint32_t test = 0;
  std::uint32_t rail = 0;
};
using PairResults = std::vector<PairResult>;

// A failure is real even if it could not be tried again. An outlier counts only once it recurs.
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

// A test that would settle something: of any suspect in one of `Blame::groups` with any in another.
struct WantedTest {
  std::uint32_t group = 0;
  std::uint32_t other = 0;
};

struct Blame {
  std::vector<FaultyMember> faulty_members;
  std::vector<Partition> partitions;
  PairResults pairs;          // both ends work with others
  PairResults undecided;      // there is nothing that works to compare them with
  std::size_t recovered = 0;  // pairs that were bad, and good when tried again

  std::vector<Members> groups;  // joined by good results; every suspect is in one
  std::vector<WantedTest> wanted_tests;
  PairResults unconfirmed;  // bad once, and to be tried again
};

// The results are in the order in which they were found.
Blame assign_blame(std::size_t members, PairResults results, ConfirmationRule proof);

}  // namespace rdmadoctor
