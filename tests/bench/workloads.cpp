// The benchmark workloads, on the public API. docs/performance.md defines them.
//
//   workloads ads|keyed|sliding|session|join N [flags]
//   workloads words FILE [flags]
#include <charconv>
#include <iostream>
#include <map>
#include <osprey/osprey.hpp>

#include "checksum.hpp"

namespace {

using namespace std::chrono_literals;
using bench::Event;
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

Rows keyed(osprey::Environment& env, std::uint64_t records) {
  return env.generate(records, [](std::uint64_t i) { return bench::mix(i) % bench::keys; })
      .groupByKey(std::identity{})
      .mapWithState(std::uint64_t{0},
                    [](std::uint64_t& count, std::uint64_t key) { return Row{key, ++count}; })
      .filter([](const Row& row) { return row.b % bench::emitEvery == 0; });
}

osprey::StreamProducer<Event> events(osprey::Environment& env, std::uint64_t count) {
  return env.generate(count, [](std::uint64_t i) { return Event{i}; })
      .eventTime([](const Event& event) { return osprey::Timestamp{1ms * event.time()}; });
}

auto keyBelow(std::uint64_t keys) {
  return [keys](const Event& event) { return event.hash % keys; };
}

Row rowOf(const osprey::Pane<std::uint64_t, std::uint64_t>& pane) {
  return {pane.key, static_cast<std::uint64_t>(pane.window.start.time_since_epoch() / 1ms),
          pane.value};
}

Rows ads(osprey::Environment& env, std::uint64_t count) {
  return events(env, count)
      .filter(&Event::isView)
      .groupByKey(&Event::campaign)
      .window(osprey::tumbling(10s))
      .count()
      .map(rowOf);
}

Rows sliding(osprey::Environment& env, std::uint64_t count) {
  return events(env, count)
      .groupByKey(keyBelow(10'000))
      .window(osprey::sliding(60s, 2s))
      .aggregate(osprey::sum(&Event::amount))
      .map(rowOf);
}

Rows session(osprey::Environment& env, std::uint64_t count) {
  return events(env, count)
      .groupByKey(keyBelow(200'000))
      .window(osprey::sessions(5001ms))
      .count()
      .map(rowOf);
}

Rows join(osprey::Environment& env, std::uint64_t count) {
  const auto all = events(env, count);
  const auto side = [&](std::uint64_t parity) {
    return all.filter([parity](const Event& event) { return event.index % 2 == parity; })
        .groupByKey(keyBelow(500'000));
  };
  return side(0).join(side(1), osprey::tumbling(10s)).map([](const auto& pair) {
    return Row{pair.key, pair.left.amount(), pair.right.amount()};
  });
}

Rows words(osprey::Environment& env, const std::string& path) {
  return env.from(osprey::readLines(path).anyBytes())
      .flatMap<std::string_view>([](std::string_view line, auto& out) {
        bench::forEachWord(line, [&](std::string_view word) { out.push(word); });
      })
      .groupByKey(std::identity{})
      .count()
      .map([](const auto& word) { return Row{bench::hashWord(word.key), word.value}; });
}

Rows workload(osprey::Environment& env) {
  const std::vector<std::string>& args = env.args();
  const std::map<std::string, Rows (*)(osprey::Environment&, std::uint64_t)> generated{
      {"ads", ads}, {"keyed", keyed}, {"sliding", sliding}, {"session", session}, {"join", join}};
  if (args.size() == 2 && args[0] == "words") return words(env, args[1]);
  if (args.size() == 2 && generated.contains(args[0]))
    return generated.at(args[0])(env, parseCount(args[1]));
  throw osprey::UsageError{
      "usage: workloads ads|keyed|sliding|session|join N, or workloads words FILE"};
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
