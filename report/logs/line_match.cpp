#include "report/logs/line_match.hpp"

#include <cerrno>

#include "report/logs/pattern_index.hpp"

namespace rdmadoctor {
namespace {

using Keys = std::initializer_list<std::string_view>;

// The number after the first of these keys that has one. "0x" overrides the base.
std::optional<std::int64_t> number_after(std::string_view line, Keys keys, int base = 10) {
  for (const auto key : keys) {
    for (auto at = line.find(key); at != std::string_view::npos; at = line.find(key, at + 1)) {
      auto rest = line.substr(at + key.size());
      rest.remove_prefix(std::min(rest.find_first_not_of(" :=("), rest.size()));
      const bool is_hex = rest.starts_with("0x");
      rest.remove_prefix(is_hex ? 2 : 0);
      const auto digits = rest.substr(0, rest.find_first_not_of("-0123456789abcdef"));
      if (const auto number = parse_integer<std::int32_t>(digits, is_hex ? 16 : base)) {
        return number;
      }
    }
  }
  return std::nullopt;
}

int read_errno(std::string_view line) {
  // glibc's words and musl's, whatever this program's own C library and locale say.
  static constexpr auto messages = std::to_array<std::pair<std::string_view, int>>({
      {"cannot allocate memory", ENOMEM},
      {"out of memory", ENOMEM},
      {"enomem", ENOMEM},
      {"no such device", ENODEV},
      {"enodev", ENODEV},
      {"timed out", ETIMEDOUT},
      {"etimedout", ETIMEDOUT},
      {"network is unreachable", ENETUNREACH},
      {"network unreachable", ENETUNREACH},
      {"invalid argument", EINVAL},
      {"einval", EINVAL},
      {"no data available", ENODATA},
      {"bad address", EFAULT},
      {"protocol not supported", EPROTONOSUPPORT},
      {"operation not supported", EOPNOTSUPP},
      {"operation not permitted", EPERM},
      {"permission denied", EACCES},
      {"no such file", ENOENT},
      {"already in use", EADDRINUSE},
      {"cannot assign requested address", EADDRNOTAVAIL},
      {"connection refused", ECONNREFUSED},
      {"function not implemented", ENOSYS},
      {"temporarily unavailable", EAGAIN},
  });
  for (const auto& [words, number] : messages) {
    if (mentions(line, words)) {
      return number;
    }
  }
  // A bare -1 or 1 is a call's result, and seldom EPERM.
  const auto number =
      std::abs(number_after(line, {"errno", "non-zero status", "with error", "failed with",
                                   ", error", "_qp error", "; error", " rc:", "fi_getinfo:"})
                   .value_or(0));
  return number > 1 && number <= EHWPOISON ? static_cast<int>(number) : 0;
}

const CompletionStatus* status_in_words(std::string_view line) {
  static const auto spellings = [] {
    std::vector<std::pair<std::string, int>> all{{"transport retry count", 12},
                                                 {"rnr retry count", 13},
                                                 {"wr flushed", 5},
                                                 {"memory bind operation error", 6}};
    for (const auto& status : completion_statuses()) {
      all.emplace_back("wc_" + lowercase(status.name), status.number);
      all.emplace_back(lowercase(status.words), status.number);
    }
    return all;
  }();
  const auto* found =
      find_where(spellings, [&](const auto& one) { return mentions(line, one.first); });
  return found == nullptr ? nullptr : status_numbered(found->second);
}

const CompletionStatus* read_status(std::string_view line) {
  if (const auto syndrome =
          number_after(line, {"(synd", " synd ", "^synd ", ": syndrome", "^syndrome"}, 16)) {
    const auto* status = status_of_syndrome(*syndrome);
    return status != nullptr || *syndrome == 0 ? status : &general_error();
  }
  const auto number =
      number_after(line, {"with status", "failed status", "with error", "wc error"});
  if (number) {
    return status_numbered(*number);
  }
  const auto* named = status_in_words(line);
  return named != nullptr
             ? named
             : status_numbered(
                   number_after(line, {", status", "status", " error", "^error"}).value_or(0));
}

// NCCL prints it in decimal, and the others in hex: its 81 is their 0x51.
std::optional<std::int64_t> read_vendor_code(std::string_view line) {
  const auto decimal = number_after(line, {"vendor err", "vendor_err", "vendor error"});
  return decimal ? decimal
                 : number_after(line, {"vendor syndrome", "syndrom ", " vend ", "vend_err"}, 16);
}

std::string_view source_of(const LogPattern& form, std::string_view line) {
  static constexpr auto program_names =
      std::to_array<std::pair<std::string_view, std::string_view>>({
          {"net/ofi", "aws-ofi-nccl"},
          {"nvshmem", "NVSHMEM"},
          {"non-zero status:", "NVSHMEM"},
          {"nccl warn", "NCCL"},
          {"nccl info", "NCCL"},
          {"net/ib", "NCCL"},
          {" ucx ", "UCX"},
          {"^ucx ", "UCX"},
          {"libfabric", "libfabric"},
          {"unable to register mr", "libfabric"},
          {"rdma_endpoint.cpp", "Mooncake"},
          {"rdma_context.cpp", "Mooncake"},
          {"check mtu, gid", "Mooncake"},
          {"librdmacm", "librdmacm"},
          {"completion queue (cq)", "Open MPI"},
          {" nvme nvme", "kernel"},
          {"allocate mr", "perftest"},
          {"did not detect", "perftest"},
          {"infiniband/roce device", "perftest"},
          {"unable to create qp", "perftest"},
          {"bl blka", "perftest"},
          {"ibstatus", "ibstatus"},
      });
  if (!form.id.starts_with("verbs.") && !form.id.starts_with("rdmacm.")) {
    return form.source;
  }
  const auto* found =
      find_where(program_names, [&](const auto& mark) { return mentions(line, mark.first); });
  return found == nullptr ? form.source : found->second;
}

bool is_debug_level(std::string_view line) {
  return std::ranges::any_of(
      Keys{"<info>", "<debug>", "<trace>", "ucx debug", "ucx trace", "ucx diag"},
      [&](auto level) { return mentions(line, level); });
}

// False if the line lacks a code that the form needs.
bool read_codes(LineMatch& match, std::string_view line) {
  const LogPattern& form = *match.form;
  if (form.reading == Reading::completion) {
    match.status = read_status(line);
    match.vendor_code = read_vendor_code(line);
    return match.status != nullptr;
  }
  if (form.reading == Reading::rejection) {
    // On iWARP this is a negative errno, elsewhere a positive reason.
    const auto code = number_after(line.substr(match.position), {"status", "error", "reason"});
    if (code.value_or(0) > 0) {
      match.reject_reason = code;
    } else {
      match.error_number =
          code.value_or(0) < 0 && *code >= -EHWPOISON ? static_cast<int>(-*code) : read_errno(line);
    }
  } else if (form.reading == Reading::error_number) {
    match.error_number = read_errno(line);
  }
  return form.only_errno == 0 || form.only_errno == match.error_number;
}

}  // namespace

const Interpretation& LineMatch::interpretation() const {
  if (status != nullptr) {
    return status->interpretation;
  }
  const auto* reason = rdmadoctor::reject_reason(reject_reason.value_or(0));
  return reason != nullptr && !reason->interpretation.meaning.empty() ? reason->interpretation
                                                                      : form->interpretation;
}

MatchRole LineMatch::role() const {
  return std::max(interpretation().role, debug_level ? MatchRole::warning : MatchRole::error);
}

bool LineMatch::repeats(const LineMatch& other) const {
  // A flush's vendor code says only where in the queue it stood.
  const bool same_vendor_code =
      vendor_code == other.vendor_code || interpretation().role == MatchRole::consequence;
  return form == other.form && status == other.status && same_vendor_code &&
         source == other.source && debug_level == other.debug_level &&
         reject_reason == other.reject_reason && error_number == other.error_number;
}

std::optional<LineMatch> match_line(std::string_view line) {
  const auto marked = "^" + lowercase(line) + "$";
  for (const auto& [form, position] : PatternIndex::instance().fits(marked)) {
    LineMatch match{.form = form, .position = position};
    if (read_codes(match, marked)) {
      match.source = source_of(*form, marked);
      match.debug_level = is_debug_level(marked);
      return match;
    }
  }
  return std::nullopt;
}

LineMatch match_of_cqe(const ErrorCqe& cqe) {
  const auto forms = completion_forms();
  const auto* form = find_where(forms, [](const LogPattern& one) { return one.id == cqe_form_id; });
  const auto* status = status_of_syndrome(cqe.syndrome);
  return {.form = form,
          .source = form->source,
          .status = status != nullptr ? status : &general_error(),
          .vendor_code = cqe.vendor_syndrome,
          .cqe = cqe,
          .position = cqe.position};
}

}  // namespace rdmadoctor
