#include "probes/peer/session.hpp"

#include <set>

#include "probes/base/pack.hpp"
#include "probes/base/text.hpp"
#include "probes/peer/handshake.hpp"
#include "probes/peer/limits.hpp"
#include "probes/peer/test_relay.hpp"

namespace rdmadoctor {
namespace {

using Kind = SessionEvent::Kind;

constexpr int most_stray_messages = 16;
constexpr auto longest_setup = Seconds(30);

// A client is authorised for one combination of local port, remote address and connection method.
std::string path_key(const TestPlan& plan) {
  const PortAddress& client = plan.remote;
  if (plan.spec.connect != Connect::verbs) {
    return fmt::format("{} {} {}", plan.local.subject(), plan.local.ifindex,
                       client.ip.value_or(Ip{}).text());
  }
  return fmt::format("{} gid {} to {} lid {}", plan.local.subject(),
                     plan.local.gid.value_or(Gid{}).index,
                     client.gid.value_or(Gid{}).address.text(), client.lid);
}

class Session {
 public:
  Session(Channel& server, Descriptor socket, const SessionSettings& settings)
      : server_(server), settings_(settings), client_(std::move(socket), limits::frame_to_server) {}

  void run() {
    std::string ending;
    try {
      welcome(handshake());
      ending = serve_tests();
    } catch (const Refused& refused) {
      ending = fmt::format("refused: {}", refused.refusal().text);
      notify_server(Kind::ends_turn);
      client_.send_last({.type = MessageType::refusal, .refusal = refused.refusal()});
    } catch (const CallFailed& error) {
      ending = fmt::format("{}: {}", testing_ ? "lost during a test" : "dropped", error.what());
      notify_server(Kind::ends_turn);
      if (error.failure().error == EPROTO || error.failure().error == EMSGSIZE) {
        client_.send_last(
            {.type = MessageType::refusal, .refusal = Refusal{RefusalCode::request, error.what()}});
      }
    }
    notify_server(Kind::finished, ending);
  }

 private:
  void notify_server(Kind kind, const std::string& text = {}) {
    require(server_.send(pack(SessionEvent{kind, text.substr(0, 300)}),
                         Deadline::after(limits::idle_timeout)));
  }

  // Returns the server's proof of the secret.
  std::string handshake() {
    Hello own = own_hello(settings_.release);
    own.needs_secret = !settings_.secret.empty();
    client_.send({.type = MessageType::hello, .hello = own});
    auto proof = admit_client(own, client_.expect_hello(Deadline::never()), settings_.secret);
    notify_server(Kind::handshake_done);
    return proof;
  }

  // Keeps the heartbeats going until `fd` is readable. Any message meanwhile counts as stray.
  bool wait_on(int fd, Deadline deadline) {
    while (client_.receive(deadline, fd)) {
      note_stray_message();
    }
    return !deadline.passed();
  }

  void note_stray_message() {
    if (++stray_messages_ > most_stray_messages) {
      throw CallFailed("receive", EPROTO, "too many messages out of turn");
    }
  }

  void take_turn() {
    notify_server(Kind::wants_turn);
    if (!wait_on(server_.fd(), Deadline::after(Milliseconds(200)))) {
      client_.send({MessageType::wait});
      if (!wait_on(server_.fd(), Deadline::after(limits::turn))) {
        throw Refused({RefusalCode::busy, "other clients kept the server busy for ten minutes"});
      }
    }
    require(server_.receive(Deadline::after(limits::idle_timeout)));
  }

  // Surveying opens the devices, which would disturb another client's measurement.
  void welcome(const std::string& proof) {
    take_turn();
    Worker survey_worker([&](Channel& channel) {
      require(channel.send(pack(settings_.survey()), Deadline::never()));
    });
    const auto deadline = Deadline::after(limits::survey);
    wait_on(survey_worker.channel().fd(), deadline);
    const auto facts = survey_worker.channel().receive(deadline.within(Seconds(2)));
    machine_ = facts ? unpack<Machine>(*facts)
                     : Machine{.incidents = {survey_worker.stop_and_diagnose(facts.error())}};
    notify_server(Kind::ends_turn);
    client_.send({.type = MessageType::welcome,
                  .proof = proof,
                  .machine = settings_.shareable(machine_),
                  .addresses = client_.addresses(true)});
  }

  std::string serve_tests() {
    TestRelay relay(client_, machine_, Role::responder);
    std::uint32_t served = 0;
    auto deadline = Deadline::after(limits::between_tests);
    while (const auto message = client_.receive(deadline)) {
      if (message->type == MessageType::bye) {
        return fmt::format("finished: {}", message->text);
      }
      if (message->type != MessageType::test) {
        note_stray_message();
      } else if (++served > limits::tests) {
        throw Refused(
            {RefusalCode::limit, fmt::format("a client may ask for {} tests", limits::tests)});
      } else {
        serve_test(relay, *message);
        stray_messages_ = 0;
        deadline = Deadline::after(limits::between_tests);
      }
    }
    throw Refused({RefusalCode::limit,
                   fmt::format("no test was asked for in {} s", limits::between_tests.count())});
  }

  // The client only chooses our port and address. Their details come from our own facts.
  TestPlan admit(const TestPlan& asked) {
    if (auto reason = limits::reason_to_refuse(asked); !reason.empty()) {
      throw Refused({RefusalCode::limit, std::move(reason)});
    }
    PortAddress wanted = asked.remote;
    for (const auto& device : machine_.devices) {
      wanted.device =
          as_valid_utf8(device.name) == asked.remote.device ? device.name : wanted.device;
    }
    const auto own = settings_.offered(machine_, wanted);
    if (!own) {
      throw Refused(
          {RefusalCode::request, "that port or address is not one that this server offers"});
    }
    TestPlan plan{asked.spec, *own, asked.local};
    if (plan.spec.kind != TestKind::connect && !verified_paths_.contains(path_key(plan))) {
      throw Refused({RefusalCode::request, "that RDMA address has not proved to be the client's"});
    }
    return plan;
  }

  void serve_test(TestRelay& relay, const Message& request) {
    const TestPlan plan = admit(request.plan.value());
    take_turn();
    testing_ = true;
    const auto record = relay.run(
        {.type = MessageType::test, .test = request.test, .plan = plan, .card = request.card},
        Deadline::after(Milliseconds(plan.spec.duration_ms + plan.spec.extra_time_ms()) +
                        longest_setup));
    testing_ = false;
    notify_server(Kind::ends_turn);
    if (plan.spec.kind == TestKind::connect && record.local.intact > 0) {
      verified_paths_.insert(path_key(plan));
    }
    client_.send({.type = MessageType::outcome, .test = request.test, .result = record.local});
  }

  Channel& server_;
  const SessionSettings& settings_;
  ControlConnection client_;
  Machine machine_;
  std::set<std::string> verified_paths_;
  int stray_messages_ = 0;
  bool testing_ = false;
};

}  // namespace

void serve_client(Channel& server, Descriptor socket, const SessionSettings& settings) {
  Session(server, std::move(socket), settings).run();
}

}  // namespace rdmadoctor
