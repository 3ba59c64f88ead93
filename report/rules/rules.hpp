#pragma once

#include "probes/facts/facts.hpp"
#include "report/engine/assessment.hpp"
#include "report/rules/host/limits.hpp"

// One function for each layer. Each adds its faults, and passes or skips its check.
namespace rdmadoctor {

inline constexpr const char* not_in_a_copy = "the copy does not show this";

// As in an image: not that there are none.
bool copy_lacks_device_list(const Machine& machine);

void examine_kernel(Examination& exam);
void examine_incidents(Examination& exam);
void examine_nodes(Examination& exam);
void examine_cm(Examination& exam, bool node_already_reported = false);
void examine_user_space(Examination& exam);
void examine_limits(Examination& exam);
void examine_middleware(Examination& exam);
void examine_links(Examination& exam);
void examine_addressing(Examination& exam);
void examine_softroce(Examination& exam);
void examine_environment(Examination& exam);

// All of the above, in an order in which each finds what it depends on.
void examine_machine(Examination& exam);

// Hands a test's failure at this machine's end to the rules above; call it before them.
void note_test_end(Examination& exam, const TestSpec& spec, const PortAddress& port,
                   const EndResult& end);

void examine_loopback(Examination& exam, const std::vector<TestRecord>& tests);
void examine_expectations(Examination& exam, const std::vector<TestRecord>& tests);
// --expect-ports and --expect-rate; call it when all that can block a port is known.
void examine_port_expectations(Examination& exam);
// Under --pid, adds to each fault what the host has in its place.
void contrast_with_host(Examination& exam, const Machine& host);
void examine_lookup(Examination& exam, const AddressLookup& lookup);

// Whether a failure is the memlock limit's or the rdma cgroup's doing, and so reported there.
bool is_due_to_limits(const Machine& machine, const Failure& failure);

}  // namespace rdmadoctor
