// How a job learns of changes in a folder's registry.
#include <osprey/detail/discovery/registry_watcher.hpp>
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace registry_test {

using osprey::detail::Registry;

TEST_CASE("a watcher sees a text whose folders are made while it looks for them") {
  const test::Folder folder;
  const auto settings = osprey::detail::readDiscoverySettings(
      osprey::Config{}.set("osprey.discovery.store", folder.path()));
  const auto writer = openRegistry(settings);
  for (int round = 0; round < 200; ++round) {
    Registry::Path path{std::to_string(round), "b", "c", "d", "e", "f"};
    const osprey::detail::Event seen;
    const auto look = [&seen, path](Registry& registry) {
      if (!registry.read(path).empty()) seen.set();
    };
    const osprey::detail::RegistryWatcher watcher{settings, look};
    path.emplace_back("name");
    writer->write(path, "text");
    REQUIRE(osprey::detail::waitReadable({seen.descriptor()}, 20s));
  }
}

}  // namespace registry_test
