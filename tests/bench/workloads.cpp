// The benchmark workloads, on the public API. docs/performance.md defines them.
//
//   workloads ads|keyed|named|sliding|session|join N [keys=K] [hot=1] [steps=S] [flags]
//   workloads words FILE [flags]
#include <iostream>
#include <map>
#include <osprey/osprey.hpp>

#include "input.hpp"

namespace {

using namespace std::chrono_literals;
using bench::Call;
using bench::Event;
using bench::Row;
using Rows = osprey::StreamProducer<Row>;

template <class T>
osprey::StreamProducer<T> lengthened(osprey::StreamProducer<T> stream, const Call& call) {
  for (std::uint64_t step = 0; step < call.steps; ++step) stream = stream.map(std::identity{});
  return stream;
}

Rows keyed(osprey::Environment& env, const Call& call) {
  const auto keyAt = [keyOf = call.keys(1'000'000)](std::uint64_t i) {
    return keyOf(bench::mix(i));
  };
  return lengthened(env.generate(call.events, keyAt), call)
      .groupByKey(std::identity{})
      .mapWithState(std::uint64_t{0},
                    [](std::uint64_t& count, std::uint64_t key) { return Row{key, ++count}; })
      .filter([](const Row& row) { return row.b % bench::emitEvery == 0; });
}

/// `keyed`, with strings as keys.
Rows named(osprey::Environment& env, const Call& call) {
  const auto nameAt = [keyOf = call.keys(1'000'000)](std::uint64_t i) {
    return bench::nameOf(keyOf(bench::mix(i)));
  };
  const auto count = [](std::uint64_t& seen, const std::string& name) {
    return Row{++seen % bench::emitEvery == 0 ? bench::hashWord(name) : 0, seen};
  };
  return env.generate(call.events, nameAt)
      .groupByKey(std::identity{})
      .mapWithState(std::uint64_t{0}, count)
      .filter([](const Row& row) { return row.b % bench::emitEvery == 0; });
}

osprey::StreamProducer<Event> events(osprey::Environment& env, const Call& call) {
  return lengthened(env.generate(call.events, [](std::uint64_t i) { return Event{i}; }), call)
      .eventTime([](const Event& event) { return osprey::Timestamp{1ms * event.time()}; },
                 osprey::ascending());
}

constexpr auto rowOf = [](const osprey::Pane<std::uint64_t, std::uint64_t>& pane) {
  const auto start = static_cast<std::uint64_t>(pane.window.start.time_since_epoch() / 1ms);
  return Row{pane.key, start, pane.value};
};

Rows ads(osprey::Environment& env, const Call& call) {
  return events(env, call)
      .filter([](const Event& event) { return event.isView(); })
      .groupByKey([](const Event& event) { return event.campaign(); })
      .window(osprey::tumbling(10s))
      .count()
      .map(rowOf);
}

Rows sliding(osprey::Environment& env, const Call& call) {
  return events(env, call)
      .groupByKey(call.keys(10'000))
      .window(osprey::sliding(60s, 2s))
      .aggregate(osprey::sum([](const Event& event) { return event.amount(); }))
      .map(rowOf);
}

Rows session(osprey::Environment& env, const Call& call) {
  return events(env, call)
      .groupByKey(call.keys(200'000))
      .window(osprey::sessions(5001ms))
      .count()
      .map(rowOf);
}

Rows join(osprey::Environment& env, const Call& call) {
  const auto all = events(env, call);
  const auto side = [&](std::uint64_t parity) {
    return all.filter([parity](const Event& event) { return event.index % 2 == parity; })
        .groupByKey(call.keys(500'000));
  };
  return side(0).join(side(1), osprey::tumbling(10s)).map([](const auto& pair) {
    return Row{pair.key, pair.left.amount(), pair.right.amount()};
  });
}

Rows words(osprey::Environment& env, const Call& call) {
  return env.from(osprey::readLines(call.file).anyBytes())
      .flatMap<std::string_view>([](std::string_view line, auto& out) {
        bench::forEachWord(line, [&](std::string_view word) { out.push(word); });
      })
      .groupByKey(std::identity{})
      .count()
      .map([](const auto& word) { return Row{bench::hashWord(word.key), word.value}; });
}

Rows workload(osprey::Environment& env) {
  const std::map<std::string, Rows (*)(osprey::Environment&, const Call&)> workloads{
      {"ads", ads},   {"keyed", keyed}, {"sliding", sliding}, {"session", session},
      {"join", join}, {"words", words}, {"named", named}};
  const std::optional<Call> call = bench::readCall(env.args());
  if (call && workloads.contains(call->name)) return workloads.at(call->name)(env, *call);
  throw osprey::UsageError{"usage: workloads " + std::string{bench::usage}};
}

/// On a cluster each task sums its own rows, as in Flink's jobs, so that they need not leave it.
struct PartialSum {
  bench::Checksum state;

  void process(const Row& row, osprey::Collector<bench::Checksum>& /*out*/) { state.add(row); }
  void finish(osprey::Collector<bench::Checksum>& out) const { out.push(state); }
};

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    bench::Checksum checksum;
    if (env.config().get("osprey.engine", "local") == "local") {
      workload(env).forEach([&](const Row& row) { checksum.add(row); });
    } else {
      workload(env).transform<bench::Checksum>(PartialSum{}).forEach([&](const auto& part) {
        checksum.merge(part);
      });
    }
    const auto start = std::chrono::steady_clock::now();
    env.execute();
    checksum.report(std::cout, std::chrono::steady_clock::now() - start);
  });
}
