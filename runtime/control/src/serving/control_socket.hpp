// Answers the `osprey` command. A request is one line of JSON, and so is each part of its answer.
#pragma once

#include <osprey/detail/discovery/run_directory.hpp>

#include "control/monitor/overview.hpp"
#include "control/serving/listener.hpp"

namespace osprey::detail {

class Services;

class ControlSocket {
 public:
  /// Throws `Error` if it cannot make the socket.
  ControlSocket(Services& services, bool embedded);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

  void open();
  [[nodiscard]] const std::string& id() const { return place_.id; }

 private:
  void serve(Connection& client) const;
  Json answer(const Json& request, Connection& client) const;
  Json end(const Json& request, Connection& client) const;
  Json apply(const Json& request, Connection& client) const;
  Json handOver(const Json& request, Connection& client) const;
  Json tap(const Json& request, Connection& client) const;

  Services* services_;
  RunDirectory runDirectory_;
  RunDirectory::JobSocket place_;
  Descriptor socket_;
  std::optional<Listener> listener_;
};

}  // namespace osprey::detail
