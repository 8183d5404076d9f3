// The benchmark workloads, on the public API. docs/performance.md defines them.
//
//   workloads keyed N [flags]
//   workloads words FILE [flags]
#include <charconv>
#include <iostream>
#include <osprey/osprey.hpp>

#include "checksum.hpp"

namespace {

using bench::Row;
using Rows = osprey::StreamProducer<Row>;

std::uint64_t parseCount(std::string_view text) {
  std::uint64_t count = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, count);
  if (error != std::errc{} || end != last) {
    throw osprey::UsageError{"N must be a whole number, not '" + std::string{text} + "'"};
  }
  return count;
}

Rows keyed(osprey::Environment& env, std::uint64_t events) {
  return env.generate(events, [](std::uint64_t i) { return bench::mix(i) % bench::keys; })
      .groupByKey(std::identity{})
      .mapWithState(std::uint64_t{0},
                    [](std::uint64_t& count, std::uint64_t key) { return Row{key, ++count}; })
      .filter([](const Row& row) { return row.b % bench::emitEvery == 0; });
}

Rows words(osprey::Environment& env, const std::string& path) {
  return env.from(osprey::readLines(path))
      .flatMap<std::string_view>([](std::string_view line, auto& out) {
        bench::forEachWord(line, [&](std::string_view word) { out.push(word); });
      })
      .groupByKey(std::identity{})
      .count()
      .map([](const auto& word) { return Row{bench::hashWord(word.key), word.value}; });
}

Rows workload(osprey::Environment& env) {
  const std::vector<std::string>& args = env.args();
  if (args.size() == 2 && args[0] == "keyed") return keyed(env, parseCount(args[1]));
  if (args.size() == 2 && args[0] == "words") return words(env, args[1]);
  throw osprey::UsageError{"usage: workloads keyed N [flags], or workloads words FILE [flags]"};
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    bench::Checksum checksum;
    workload(env).forEach([&](const Row& row) { checksum.add(row); });
    const auto start = std::chrono::steady_clock::now();
    env.execute();
    checksum.report(std::cout, std::chrono::steady_clock::now() - start);
  });
}
