#pragma once

#include "probes/facts/mesh_exchange.hpp"
#include "probes/facts/peer.hpp"
#include "probes/facts/traffic.hpp"
#include "probes/system/result.hpp"
#include "probes/traffic/connection_info.hpp"

// The control protocol; docs/protocol.md describes it. Member names are its JSON keys.
namespace rdmadoctor {

constexpr int protocol_version = 1;
constexpr int oldest_protocol_version = 1;

RDMADOCTOR_ENUM(MessageType, unknown, hello, welcome, refusal, heartbeat, wait, test, ready, go,
                done, clear, outcome, bye, invite, join, order, report);

struct Hello {
  std::string program;
  int version = 0;
  int oldest_version = 0;
  std::string release;
  std::string nonce;
  bool needs_secret = false;
  bool mesh = false;
  bool empty_messages = false;  // it knows TestSpec::empty_first
  bool throttled = false;       // a CPU quota may keep it silent for longer than usual
  RDMADOCTOR_FIELDS(program, version, oldest_version, release, nonce, needs_secret, mesh,
                    empty_messages, throttled)
};

struct Message {
  MessageType type = MessageType::unknown;
  std::uint32_t test = 0;
  std::optional<Hello> hello;
  std::string proof;
  std::optional<Machine> machine;
  std::optional<Refusal> refusal;
  std::optional<TestPlan> plan;  // `local` is the sender's end
  std::optional<ConnectionInfo> card;
  std::optional<SendSummary> tally;
  std::optional<EndResult> result;
  std::string text;
  std::optional<RankArrival> arrival;
  std::optional<PairOrder> order;
  std::optional<PairReport> report;
  std::optional<ControlAddresses> addresses;
  RDMADOCTOR_FIELDS(type, test, hello, proof, machine, refusal, plan, card, tally, result, text,
                    arrival, order, report, addresses)
};

std::string encode_message(const Message& message);

// A message that decodes has the parts that its type needs.
Result<Message> decode_message(std::string_view payload);

// Replaces the bytes that are not UTF-8 as JSON encoding does, to match a name that a peer returns.
std::string as_valid_utf8(const std::string& name);

Hello own_hello(std::string release);

// Returns nullopt if the versions are compatible. Throws if the other end is not rdmadoctor.
std::optional<Refusal> version_conflict(const Hello& other);

}  // namespace rdmadoctor
