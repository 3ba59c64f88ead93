#include "probes/peer/handshake.hpp"

#include "probes/peer/control_connection.hpp"
#include "probes/peer/secret.hpp"

namespace rdmadoctor {

Message answer_hello(const Hello& server, const Hello& own, const std::string& secret) {
  const bool proves = !version_conflict(server) && server.needs_secret && !secret.empty();
  return {.type = MessageType::hello,
          .hello = own,
          .proof = proves ? make_proof(secret, "client", server.nonce, own.nonce) : ""};
}

void check_server_proof(const Hello& server, const Hello& own, const std::string& secret,
                        const std::string& proof) {
  if (server.needs_secret && !secret.empty() &&
      !equal_in_constant_time(proof, make_proof(secret, "server", server.nonce, own.nonce))) {
    throw Refused({RefusalCode::secret, "the server asked for the secret, but does not know it"});
  }
}

std::string admit_client(const Hello& own, const Message& hello_message,
                         const std::string& secret) {
  const Hello& other = hello_message.hello.value();
  if (const auto conflict = version_conflict(other)) {
    throw Refused(*conflict);
  }
  if (secret.empty()) {
    return {};
  }
  if (!equal_in_constant_time(hello_message.proof,
                              make_proof(secret, "client", own.nonce, other.nonce))) {
    throw Refused({RefusalCode::secret, hello_message.proof.empty()
                                            ? "the server needs a secret, and none was given"
                                            : "the secret is not the server's"});
  }
  return make_proof(secret, "server", own.nonce, other.nonce);
}

}  // namespace rdmadoctor
