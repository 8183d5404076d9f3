// Where one user's jobs keep their sockets, and the `osprey` command finds them.
#pragma once

#include <osprey/detail/core/descriptor.hpp>
#include <vector>

namespace osprey::detail {

/// A folder that only this user can open: `$OSPREY_RUN_DIR`, or else `/tmp/osprey-<user id>`.
/// Unlike `$XDG_RUNTIME_DIR` and `$TMPDIR`, that path is the same for a login, a service and cron.
class RunDirectory {
 public:
  struct JobSocket {
    /// The job's process id, followed by `-2`, `-3` and so on if that name is taken.
    std::string id;
    /// The job is embedded in another program, so it must not end the process.
    bool embedded = false;
  };

  /// Creates the folder if needed. Throws `Error` if it cannot, or if other users have access.
  RunDirectory();
  explicit RunDirectory(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Creates a non-blocking socket that listens in the folder. Throws `Error` if it cannot.
  [[nodiscard]] std::pair<JobSocket, Descriptor> listen(bool embedded) const;
  void remove(const JobSocket& jobSocket) const;

  /// Returns the sockets in the order of their ids. Some may belong to jobs that were killed.
  [[nodiscard]] std::vector<JobSocket> listSockets() const;
  /// If the job is gone, removes its socket and returns an empty descriptor.
  [[nodiscard]] Descriptor connect(const JobSocket& jobSocket) const;

 private:
  [[nodiscard]] std::string pathOf(const JobSocket& jobSocket) const;

  std::string path_;
  Descriptor folder_;
};

/// Returns the process id of a local socket's peer, or -1 if the peer is neither this user nor
/// root. Returns 0 if the peer's process is not visible from here, as in another container.
int trustedPeerOf(int socket);

std::string hostName();

}  // namespace osprey::detail
