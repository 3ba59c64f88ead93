#include "probes/base/fact.hpp"
#include "report/logs/line_cleaning.hpp"
#include "report/logs/line_match.hpp"

namespace rdmadoctor {
namespace {

using Details = std::vector<MatchDetail>;

std::string in_both_bases(std::int64_t number) {
  return fmt::format("{:#x} = {}", number, number);
}

void add_cqe(Details& details, const ErrorCqe& cqe) {
  details.push_back({"syndrome", fmt::format("{:#04x}", cqe.syndrome), cqe.syndrome});
  details.push_back({"side", cqe.requester ? "requester" : "responder"});
  if (cqe.requester) {
    const auto name = mlx5_opcode_name(cqe.opcode);
    details.push_back({"opcode",
                       fmt::format("{} ({:#04x})", name.empty() ? "unknown" : name, cqe.opcode),
                       cqe.opcode});
  }
  details.push_back({"qp", in_both_bases(cqe.qp), cqe.qp});
  details.push_back({"wqe_counter", std::to_string(cqe.wqe_counter), cqe.wqe_counter});
}

Details details_of(const LineMatch& found) {
  Details details;
  if (const auto* status = found.status) {
    details.push_back({"status",
                       fmt::format("{} ({}, {})", status->words, status->number, status->name),
                       status->number});
  }
  if (const auto code = found.vendor_code) {
    details.push_back({"vendor_code", in_both_bases(*code), code});
  }
  if (const auto code = found.reject_reason) {
    const auto* reason = reject_reason(*code);
    details.push_back({"reject_reason",
                       fmt::format("{} ({})", reason != nullptr ? reason->words : "unknown", *code),
                       code});
  }
  if (found.error_number != 0) {
    details.push_back({"errno", errno_text(found.error_number), found.error_number});
  }
  if (found.cqe) {
    add_cqe(details, *found.cqe);
  }
  return details;
}

// Reads NCCL's "from peer ADDRESS<PORT>". The result goes into a shell command, so only a plain
// name or address is accepted.
std::string_view peer_named_in(std::string_view line) {
  constexpr std::string_view key = "from peer ";
  const auto at = line.find(key);
  const auto rest = at == std::string_view::npos ? "" : line.substr(at + key.size());
  const auto end =
      rest.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:%_-");
  return end < 256 && rest[end] == '<' && rest[0] != '-' ? rest.substr(0, end) : "";
}

Interpretation interpretation_of(const LineMatch& found) {
  if (const auto* row = found.diagnosis) {
    Interpretation of_call{row->meaning, {}, row->other_causes, row->command};
    std::ranges::transform(row->causes, std::back_inserter(of_call.causes), &CallCause::kind);
    return of_call;
  }
  if (found.status != nullptr) {
    return found.status->interpretation;
  }
  const auto* reason = reject_reason(found.reject_reason.value_or(0));
  return reason != nullptr && !reason->interpretation.meaning.empty()
             ? reason->interpretation
             : found.pattern->interpretation;
}

}  // namespace

Match describe(const LineMatch& found, std::string_view line, std::uint64_t line_number) {
  const auto [meaning, causes, other_causes, command, role] = interpretation_of(found);
  Match match{
      .id = std::string(found.diagnosis != nullptr ? found.diagnosis->id : found.pattern->id),
      .source = std::string(found.source),
      .role = role == MatchRole::error && found.debug_level ? MatchRole::warning : role,
      .line_number = line_number,
      .text = excerpt(line, found.position),
      .meaning = std::string(meaning),
      .details = details_of(found),
      .other_causes = Strings(other_causes.begin(), other_causes.end())};
  for (const FindingKind* cause : causes) {
    match.causes.emplace_back(cause->id);
  }
  if (!command.empty()) {
    match.command = {fmt::format("rdmadoctor {}", command),
                     command == try_peer || command == try_rsocket};
  }
  if (const auto peer = peer_named_in(line); !peer.empty()) {
    match.details.push_back({"peer", std::string(peer)});
    if (const auto at = match.command.find("HOST"); at != std::string::npos) {
      match.command.replace(at, 4, peer);
    }
  }
  return match;
}

}  // namespace rdmadoctor
