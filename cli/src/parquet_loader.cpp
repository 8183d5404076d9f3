// Loads Parquet and Arrow only for a pipeline that uses them. They would otherwise add 50 MB to
// what every job needs on a Flink cluster.
#include <dlfcn.h>

#include <osprey/detail/files/parquet_factories.hpp>

namespace osprey::detail {

/// The command's search path has the library's folder, both where it is built and installed.
extern "C" const ParquetFactories* ospreyParquet() {
  static const auto factories = [] {
    void* const library = dlopen("libosprey_parquet.so", RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "ospreyParquet") : nullptr;
    if (entry != nullptr) return reinterpret_cast<decltype(&ospreyParquet)>(entry);
    const std::string cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is
    throw UsageError{"Parquet needs an Osprey that was built with it, as ./dev install does: " +
                     cause};
  }();
  return factories();
}

}  // namespace osprey::detail
