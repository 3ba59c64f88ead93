#pragma once

#include "probes/system/deadline.hpp"
#include "probes/system/descriptor.hpp"
#include "probes/system/frames.hpp"

namespace rdmadoctor {

// Frames over a stream socket. A wait that runs out is ETIMEDOUT; an orderly close is EPIPE.
class Channel {
 public:
  Channel(Descriptor socket, std::size_t frame_limit)
      : socket_(std::move(socket)), decoder_(frame_limit) {}

  Result<> send(std::string_view payload, Deadline deadline);
  Result<std::string> receive(Deadline deadline);

  // Returns nullopt, without waiting, if no whole frame has arrived.
  Result<std::optional<std::string>> try_receive();

  void set_frame_limit(std::size_t limit) { decoder_.set_limit(limit); }
  [[nodiscard]] std::string_view pending() const { return decoder_.pending(); }
  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  Descriptor socket_;
  FrameDecoder decoder_;
};

}  // namespace rdmadoctor
