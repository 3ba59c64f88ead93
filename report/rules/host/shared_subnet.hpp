#pragma once

#include "probes/facts/traffic.hpp"
#include "report/engine/finding.hpp"

namespace rdmadoctor {

// Whether this fault can stop a connection that is made by this method, although it is bound to
// the port's own address.
bool can_stop_connection(const Fault& fault, Connect method);

}  // namespace rdmadoctor
