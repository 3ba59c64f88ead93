#include "report/rules/path/diagnosis.hpp"

#include <cerrno>
#include <utility>

#include "report/rules/calls/causes.hpp"

namespace rdmadoctor {
namespace {

bool at_either_end(const TestRecord& record, bool (*holds)(const EndResult&)) {
  return holds(record.local) || holds(record.remote);
}

bool got_no_answer(const EndResult& end) {
  return end.failure && (end.failure->error == ETIMEDOUT || end.failure->error == EHOSTUNREACH);
}

bool found_no_neighbour(const EndResult& end) {
  const auto* row =
      end.failure ? diagnose_call(end.failure->call.as_call(), end.failure->error) : nullptr;
  return row != nullptr && row->no_neighbour;
}

// A size that fails once and then passes was lost by chance.
bool passed_later(const Records& records, const TestRecord* failed) {
  const TestSpec& spec = failed->plan.spec;
  return spec.kind == TestKind::size &&
         std::any_of(std::ranges::find(records, failed), records.end(), [&](const TestRecord* it) {
           return it->passed() && it->plan.spec.kind == spec.kind &&
                  it->plan.spec.direction == spec.direction && it->plan.spec.size >= spec.size;
         });
}

// Something small must have passed after the failure, or else the whole path may have gone down.
std::optional<SizeLimit> size_limit(const Records& records, Direction direction,
                                    std::uint32_t mtu) {
  SizeLimit limit{direction};
  bool alive_after = false;
  for (const TestRecord* record : records) {
    const TestSpec& spec = record->plan.spec;
    const bool tries_size = spec.kind == TestKind::size && spec.direction == direction;
    if (record->passed() && (tries_size || spec.kind == TestKind::connect)) {
      limit.passes = std::max(limit.passes, tries_size ? spec.size : 0);
      alive_after = limit.fails != 0;
    } else if (tries_size && !record->corrupt() && !passed_later(records, record)) {
      limit.fails = limit.fails == 0 ? spec.size : std::min(limit.fails, spec.size);
    }
  }
  return alive_after && limit.passes < mtu ? std::optional(limit) : std::nullopt;
}

PathFault cause_of(const TestRecord& failure, const Rail& rail, const Records& records) {
  const TestRecord& last = *records.back();
  if (failure.corrupt()) {
    return PathFault::corrupt;
  }
  // The first test uses the rail's main method of connecting, and others run only if it passed.
  if (failure.plan.spec.connect != records.front()->plan.spec.connect) {
    return PathFault::unknown;
  }
  if (failure.plan.spec.kind == TestKind::connect && at_either_end(failure, lacks_route)) {
    return PathFault::no_path;
  }
  // After a failure, the last test is one message that is small enough for any MTU on the way.
  if (!at_either_end(last, got_no_answer) ||
      std::cmp_greater(last.plan.spec.size, rail.local.mtu / 4)) {
    return PathFault::unknown;
  }
  const bool out = last.remote.received > 0U;
  const bool in = last.local.received > 0U;
  return out ? (in ? PathFault::unknown : PathFault::blocked_in)
             : (in ? PathFault::blocked_out : PathFault::blocked);
}

}  // namespace

PathDiagnosis diagnose_path(const TwoEnds& ends, const Rail& rail, const Records& records) {
  Records of_path = records;
  std::erase_if(of_path, [&](auto* it) {
    return !it->passed() && !it->corrupt() && ends.is_one_ends_fault(*it);
  });
  const auto mtu =
      ends.local.options.traffic.mtu.value_or(std::min(rail.local.mtu, rail.remote.mtu));
  const auto inbound = size_limit(of_path, Direction::in, mtu);
  PathDiagnosis diagnosis{inbound ? inbound : size_limit(of_path, Direction::out, mtu)};
  const auto* failure = find_where(of_path, [&](const TestRecord* it) {
    const bool too_large = diagnosis.size_limit && it->plan.spec.kind == TestKind::size;
    return it->corrupt() || !(it->passed() || too_large || passed_later(records, it));
  });
  if (failure != nullptr) {
    diagnosis.failure = *failure;
    diagnosis.fault = cause_of(**failure, rail, records);
    diagnosis.no_neighbour = at_either_end(*records.back(), found_no_neighbour);
  }
  return diagnosis;
}

}  // namespace rdmadoctor
