#include "flink/cargo.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>
#include <osprey/runtime/descriptor.hpp>

#include "flink/manifest.hpp"
#include "flink/memo.hpp"
#include "program.hpp"

namespace osprey::detail::flink {

/// The build writes it from the Java sources.
std::string_view bridgeJar();

namespace {

/// The shared libraries of this process, but for glibc's, which must match the host's loader.
std::vector<std::filesystem::path> loadedLibraries() {
  std::vector<std::filesystem::path> found;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
        static_cast<decltype(found)*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &found);
  std::erase_if(found, [](const std::filesystem::path& library) {
    constexpr std::array ofGlibc{"ld-",      "libc.so", "libm.so",       "libmvec.so",  "libdl.so",
                                 "librt.so", "libnss_", "libpthread.so", "libresolv.so"};
    const auto starts = [&](const char* start) {
      return library.filename().string().starts_with(start);
    };
    return !library.has_parent_path() || std::ranges::any_of(ofGlibc, starts);
  });
  return found;
}

void load(const std::filesystem::path& path, const std::string& name, Json& program,
          std::string& files) {
  const std::size_t size = std::filesystem::file_size(path);
  files.resize(files.size() + size);
  if (!std::ifstream{path, std::ios::binary}.read(&files[files.size() - size],
                                                  static_cast<std::streamsize>(size))) {
    throw Error{fmt::format("cannot read '{}': {}", path.string(), lastError().message())};
  }
  program["files"].push_back({{"name", name}, {"size", size}});
}

}  // namespace

std::string jarOf(const JobSpec& job, std::uint64_t run) {
  const FlinkSettings& flink = job.settings.flink.value();
  Json manifest = manifestOf(job);
  utsname system{};
  uname(&system);
  Json& program = manifest["program"] = {{"arguments", commandLine()},
                                         {"environment", Json::object()},
                                         {"folder", job.folder},
                                         {"machine", std::data(system.machine)}};
  for (const std::string& name : ConfigAccess::variables(job.config)) {
    const char* value = std::getenv(name.c_str());  // NOLINT(*-mt-unsafe): as the values are read
    program["environment"][name] = value == nullptr ? Json{} : Json(value);
  }
  std::string files;
  load("/proc/self/exe", program_invocation_short_name, program, files);
  if (flink.shipsLibraries) {
    for (const auto& library : loadedLibraries()) load(library, library.filename(), program, files);
  }

  // A child must come to the same for `auto`, and does not ask the cluster.
  Config given = job.given;
  given.set("osprey.flink.slots", std::max<std::size_t>(flink.slots, 1));
  const Brief brief{run, job.plan, ConfigAccess::entries(given)};
  return (Frame{.kind = Frame::Kind::Plan, .payload = manifest.dump()}.bytes() +
          frameOf(Frame::Kind::Brief, 0, brief) + files)
      .append(bridgeJar());
}

}  // namespace osprey::detail::flink
