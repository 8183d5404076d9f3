#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/detail/discovery/run_directory.hpp>

namespace osprey::detail {
namespace {

constexpr std::string_view programSuffix = ".job";
constexpr std::string_view embeddedSuffix = ".embedded";

Descriptor localSocket() {
  Descriptor made{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!made) throw Error{"cannot make a socket: " + lastError().message()};
  return made;
}

/// Calls `bind` or `connect` with this path, and returns whether it succeeded.
bool callWithAddress(auto call, const Descriptor& socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::string defaultPath() {
  const char* given = std::getenv("OSPREY_RUN_DIR");  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr && *given != '\0' ? given : fmt::format("/tmp/osprey-{}", geteuid());
}

}  // namespace

RunDirectory::RunDirectory() : RunDirectory{defaultPath()} {}

RunDirectory::RunDirectory(std::string path) : path_{std::move(path)} {
  if (mkdir(path_.c_str(), S_IRWXU) == 0 || errno == EEXIST)
    folder_ = Descriptor{open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  struct stat status{};
  if (!folder_ || fstat(folder_.get(), &status) != 0)
    throw Error{
        fmt::format("cannot use '{}' for the jobs' sockets: {}", path_, lastError().message())};
  if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw Error{
        fmt::format("cannot use '{}' for the jobs' sockets: it must be this user's, with mode 700. "
                    "OSPREY_RUN_DIR names another folder",
                    path_)};
  }
}

std::pair<RunDirectory::JobSocket, Descriptor> RunDirectory::listen(bool embedded) const {
  for (const JobSocket& jobSocket : listSockets()) static_cast<void>(connect(jobSocket));
  const std::vector<JobSocket> taken = listSockets();
  Descriptor socket = localSocket();
  for (int number = 1;; ++number) {
    const JobSocket jobSocket{
        number == 1 ? fmt::to_string(getpid()) : fmt::format("{}-{}", getpid(), number), embedded};
    if (std::ranges::count(taken, jobSocket.id, &JobSocket::id) > 0) continue;
    // A socket that does not listen yet looks like that of a dead job. So it is bound under a
    // temporary name, and gets its real name last.
    const std::string temporary = fmt::format("{}.{}", pathOf(jobSocket), socket.get());
    unlink(temporary.c_str());
    const bool published = callWithAddress(::bind, socket, temporary) &&
                           chmod(temporary.c_str(), S_IRUSR | S_IWUSR) == 0 &&
                           ::listen(socket.get(), SOMAXCONN) == 0 &&
                           link(temporary.c_str(), pathOf(jobSocket).c_str()) == 0;
    const std::error_code error = lastError();
    unlink(temporary.c_str());
    if (published) return {jobSocket, std::move(socket)};
    if (error != std::errc::file_exists)
      throw Error{fmt::format("cannot make a socket in '{}': {}", path_, error.message())};
    socket = localSocket();
  }
}

void RunDirectory::remove(const JobSocket& jobSocket) const { unlink(pathOf(jobSocket).c_str()); }

std::vector<RunDirectory::JobSocket> RunDirectory::listSockets() const {
  std::vector<JobSocket> sockets;
  std::error_code gone;
  for (const auto& entry :
       std::filesystem::directory_iterator{fmt::format("/proc/self/fd/{}", folder_.get()), gone}) {
    const std::string extension = entry.path().extension();
    if (entry.is_socket(gone) && (extension == programSuffix || extension == embeddedSuffix))
      sockets.push_back({entry.path().stem(), extension == embeddedSuffix});
  }
  std::ranges::sort(sockets, {}, [](const JobSocket& jobSocket) {
    return std::pair{jobSocket.id.size(), jobSocket.id};
  });
  return sockets;
}

Descriptor RunDirectory::connect(const JobSocket& jobSocket) const {
  Descriptor socket = localSocket();
  if (callWithAddress(::connect, socket, pathOf(jobSocket))) return socket;
  if (errno == ECONNREFUSED) remove(jobSocket);
  return Descriptor{};
}

/// A socket's path is limited to 107 bytes. A path through /proc is short wherever the folder is.
std::string RunDirectory::pathOf(const JobSocket& jobSocket) const {
  return fmt::format("/proc/self/fd/{}/{}{}", folder_.get(), jobSocket.id,
                     jobSocket.embedded ? embeddedSuffix : programSuffix);
}

int trustedPeerOf(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return -1;
  return peer.uid == geteuid() || peer.uid == 0 ? peer.pid : -1;
}

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace osprey::detail
