#pragma once

#include "probes/facts/traffic.hpp"
#include "probes/system/deadline.hpp"

// What a server allows, and a client expects. docs/protocol.md states them.
namespace rdmadoctor::limits {

constexpr std::size_t connections = 32;
constexpr std::size_t frame_to_server = 16U << 10U;
constexpr std::size_t frame_to_client = 4U << 20U;
constexpr std::size_t nesting = 16;
constexpr std::size_t ports = 1024;
constexpr std::size_t addresses = 16384;

constexpr std::uint32_t message_size = 64U << 20U;
constexpr std::uint32_t queue_pairs = 64;
constexpr std::uint32_t depth = 4096;
constexpr std::uint32_t requests_in_all = 32768;
constexpr std::uint32_t duration_ms = 120'000;
constexpr std::uint32_t tests = 8192;

constexpr auto heartbeat = Seconds(1);
constexpr auto idle_timeout = Seconds(5);
constexpr auto throttled_idle_timeout = Seconds(30);
constexpr auto between_tests = Seconds(30);
constexpr auto survey = Seconds(60);
constexpr auto turn = Seconds(600);

constexpr std::uint32_t ranks = 100'000;
constexpr std::size_t frame_to_coordinator = 256U << 10U;
constexpr auto mesh_idle_timeout = Seconds(15);

// Returns the reason why a server must not run this test, or "" if it may.
std::string reason_to_refuse(const TestPlan& plan);

}  // namespace rdmadoctor::limits
