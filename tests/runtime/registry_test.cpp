// How a job learns of changes in a folder's registry.
#include <osprey/detail/discovery/registry_watcher.hpp>
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace registry_test {

using osprey::detail::Registry;
using osprey::detail::RegistryWatcher;
using osprey::detail::waitReadable;

/// With so long an interval, only inotify can report a change.
osprey::detail::DiscoverySettings rarelyPolled(const std::string& store) {
  return osprey::detail::readDiscoverySettings(
      osprey::Config{}.set("osprey.discovery.store", store).set("osprey.discovery.interval", 1h));
}

TEST_CASE("a watcher sees a text whose folders are made while it looks for them") {
  const test::Folder folder;
  const auto settings = rarelyPolled(folder.path());
  const auto writer = openRegistry(settings);
  for (int round = 0; round < 200; ++round) {
    Registry::Path path{std::to_string(round), "b", "c", "d", "e", "f"};
    const osprey::detail::Event seen;
    const auto look = [&seen, path](Registry& registry) {
      if (!registry.read(path).empty()) seen.set();
    };
    const RegistryWatcher watcher{settings, look};
    path.emplace_back("name");
    writer->write(path, "text");
    REQUIRE(waitReadable({seen.descriptor()}, 20s));
  }
}

TEST_CASE("the folder above a registry is watched only until the registry exists") {
  test::Folder folder;
  const auto registry = openRegistry(rarelyPolled(folder.path("store")));
  const auto noticesOtherFile = [&] {
    const int changes = registry->watch();
    registry->read({"a"});
    folder.write("other", "text");
    return waitReadable({changes}, 0s);
  };
  CHECK(noticesOtherFile());
  registry->write({"a", "name"}, "text");
  CHECK_FALSE(noticesOtherFile());
}

}  // namespace registry_test
