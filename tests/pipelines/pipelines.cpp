#include "pipelines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <thread>

namespace pipelines {
namespace {

using namespace std::chrono_literals;
using osprey::Collector;
using osprey::Timestamp;
using Lines = osprey::StreamProducer<std::string>;

struct Event {
  std::int64_t id = 0;
  std::int64_t key = 0;
};
OSPREY_FIELDS(Event, id, key);

Event eventOf(std::uint64_t id) {
  return {static_cast<std::int64_t>(id), static_cast<std::int64_t>((id * 2654435761U >> 7U) % 23)};
}

/// Each event has its own, and they come out of order by up to 7 ms.
Timestamp timeOf(const Event& event) {
  return Timestamp{1ms * (event.id ^ 7)};
}  // NOLINT(*-bitwise)

std::int64_t millisecondsOf(Timestamp time) { return time.time_since_epoch() / 1ms; }

std::string line(std::string_view tag, std::initializer_list<std::int64_t> numbers) {
  return fmt::format("{} {}", tag, fmt::join(numbers, " "));
}

struct ShowPane {
  std::string_view tag;

  std::string operator()(const osprey::Pane<std::int64_t, std::int64_t>& pane) const {
    return line(pane.retraction ? "retracted" : tag,
                {pane.key, millisecondsOf(pane.window.start), pane.value});
  }
};

struct ShowPair {
  std::string_view tag;

  std::string operator()(const osprey::Joined<std::int64_t, Event, Event>& pair) const {
    return line(tag, {pair.left.id, pair.right.id});
  }
};

struct Stopper {
  std::uint64_t left;
  const osprey::TaskContext* task = nullptr;

  void setup(const osprey::TaskContext& context) { task = &context; }
  void process(const Event& event, Collector<Event>& out) {
    out.push(event);
    if (--left == 0) task->stopJob();
  }
};

/// Tells of a key that has been silent for 40 ms, and at the end of how many were broadcast.
struct Silence {
  struct State {
    std::int64_t seen = 0;
    Timestamp due{};
  };
  using Shared = std::int64_t;
  using Context = osprey::KeyContext<std::int64_t, std::string, Shared>;

  static void process(const Event& /*event*/, State& state, Context& context) {
    if (state.seen++ == 0) context.setProcessingTimer(osprey::Duration::max());
    context.cancelTimer(state.due);
    context.setTimer(state.due = context.time() + 40ms);
  }
  static void onBroadcast(std::int64_t /*number*/, Shared& count) { ++count; }
  static void onTimer(Timestamp time, State& state, Context& context) {
    context.push(line("silent", {context.key(), millisecondsOf(time), state.seen}));
  }
  static void onProcessingTimer(Timestamp /*time*/, State& /*state*/, Context& context) {
    context.push(line("shared", {context.key(), context.shared()}));
  }
};

/// The numbers below `count`, in five partitions.
struct Partitions {
  using Output = std::int64_t;
  static constexpr std::uint64_t partitions = 5;

  std::uint64_t count;
  osprey::Duration pause;
  osprey::Splits<std::uint64_t> state{};

  static void configure(osprey::Configurer& configurer) { configurer.splittable(); }

  void setup(const osprey::TaskContext& task) {
    for (std::uint64_t split = 0; split < partitions; ++split) {
      if (task.owns(split)) state.try_emplace(split, split);
    }
  }

  osprey::Poll next(Collector<Output>& out) {
    const auto behind =
        std::ranges::min_element(state, {}, [](const auto& each) { return each.second; });
    if (behind == state.end() || behind->second >= count) return osprey::Poll::Done;
    out.push(static_cast<Output>(std::exchange(behind->second, behind->second + partitions)));
    std::this_thread::sleep_for(pause / 2);
    return osprey::Poll::More;
  }
};

struct Subtotal {
  std::int64_t state = 0;

  static std::vector<std::int64_t> shareOut(const std::vector<std::int64_t>& saved,
                                            const osprey::TaskContext& /*job*/) {
    return {std::reduce(saved.begin(), saved.end())};
  }
  void process(std::int64_t number, Collector<std::int64_t>& /*out*/) { state += number; }
  void finish(Collector<std::int64_t>& out) const { out.push(state); }
};

struct Farewell {
  static void process(std::string text, Collector<std::string>& out) { out.push(std::move(text)); }
  static void finish(Collector<std::string>& out) { out.push("goodbye 1"); }
};

/// Keeps its lines in the checkpoint until it commits them, each time to the same file.
struct OwnSink {
  using Prepared = std::pair<std::uint64_t, std::string>;

  std::string folder;
  std::string lines{};

  void setup(const osprey::TaskContext& /*task*/) const {
    std::filesystem::create_directories(folder);
  }
  void write(const std::string& text) { (lines += text) += '\n'; }

  Prepared prepare() {
    std::random_device random;
    return {std::uniform_int_distribution<std::uint64_t>{}(random), std::exchange(lines, {})};
  }

  void commit(const Prepared& prepared) const {
    if (!prepared.second.empty())
      std::ofstream{fmt::format("{}/{}", folder, prepared.first)} << prepared.second;
  }
};

osprey::StreamProducer<Event> timed(const osprey::StreamProducer<Event>& events,
                                    const std::string& name) {
  return events.name(name).eventTime(timeOf, osprey::outOfOrder(8ms)).name(name + "-times");
}

Lines windows(const osprey::KeyedStreamProducer<std::int64_t, Event>& keyed) {
  const auto sum = osprey::sum(&Event::id);
  const auto early = osprey::atWatermark().early(osprey::everyCount(2));
  return keyed.window(osprey::sliding(100ms, 100ms))
      .name("fixed")
      .aggregate(sum)
      .map(ShowPane{"fixed"})
      .merge(keyed.window(osprey::sliding(300ms, 100ms))
                 .name("sliding")
                 .aggregate(sum)
                 .map(ShowPane{"sliding"}),
             keyed.window(osprey::sessions(30ms))
                 .name("sessions")
                 .aggregate(sum)
                 .map(ShowPane{"session"}),
             keyed.window(osprey::sessions(30ms))
                 .trigger(early)
                 .accumulation(osprey::Accumulation::Retracting)
                 .name("revised")
                 .aggregate(sum)
                 .map(ShowPane{"revised"}),
             keyed.inTimeOrder()
                 .window(osprey::countWindow(3, 2))
                 .name("triples")
                 .aggregate(sum)
                 .map(ShowPane{"triple"}));
}

Lines keyedState(const osprey::KeyedStreamProducer<std::int64_t, Event>& keyed) {
  const auto counting = [](std::string_view tag) {
    return
        [tag](std::int64_t& count, const Event& event) { return line(tag, {event.key, ++count}); };
  };
  return keyed.mapWithState(std::int64_t{0}, counting("count"))
      .name("counts")
      .merge(keyed.inTimeOrder()
                 .stateTtl(25ms)
                 .mapWithState(std::int64_t{0}, counting("streak"))
                 .name("streaks"),
             keyed.inTimeOrder().distinct(50ms).name("firsts").map(
                 [](const Event& event) { return line("first", {event.id}); }),
             keyed.aggregate(osprey::sum(&Event::id)).name("totals").map([](const auto& total) {
               return line("total", {total.key, total.value});
             }));
}

/// The pattern would miss a match if a call were lost or repeated, or if a watermark passed one.
Lines alerts(const osprey::StreamProducer<Event>& events) {
  const auto echo = [](const Event& event, const osprey::Completion<Event>& done) {
    if (event.id % 16 != 0) return done.set(event);
    std::thread{[event, done] {
      std::this_thread::sleep_for(3ms);
      done.set(event);
    }}.detach();
  };
  const auto pattern =
      osprey::pattern<Event>("even", [](const Event& event) { return event.id % 2 == 0; })
          .times(2)
          .followedBy("odd", [](const Event& event) { return event.id % 2 == 1; })
          .within(100ms);
  return events.mapAsync<Event>(echo, {.ordered = false})
      .name("calls")
      .groupByKey(&Event::key)
      .match(pattern)
      .name("matches")
      .map([](const osprey::Match<std::int64_t, Event>& match) {
        return line("match", {match.steps["even"][0].id, match.steps["even"][1].id,
                              match.steps["odd"][0].id});
      });
}

/// Orders are amended, deleted and moved between customers, which change their regions.
Lines changelogs(const osprey::StreamProducer<Event>& even,
                 const osprey::StreamProducer<Event>& odd) {
  using Sale = std::pair<Event, Event>;
  const auto orders = even.merge(odd)
                          .groupByKey([](const Event& event) { return event.id % 997; })
                          .latest([](const Event& event) { return event.id % 11 == 0; })
                          .name("orders");
  const auto amount = [](const Sale& sale) { return sale.first.id; };
  return orders.join(odd.groupByKey(&Event::key).latest().name("customers"), &Event::key)
      .name("sales")
      .regroup([](const Sale& sale) { return sale.second.id % 5; })
      .running(osprey::sum(amount), osprey::min(amount))
      .name("regions")
      .snapshot()
      .name("revenue")
      .map([](const auto& row) {
        return line("region", {row.key, std::get<0>(row.value), std::get<1>(row.value)});
      });
}

}  // namespace

Lines lines(osprey::Environment& env) {
  const osprey::Config& config = env.config();
  const auto events = config.get<std::uint64_t>("events");
  const auto pause = config.get("pause", osprey::Duration{});
  const Stopper stopper{config.get<std::uint64_t>("stop_after", 0)};

  const auto even = timed(env.generate(events / 2,
                                       [pause](std::uint64_t i) {
                                         if (i % 64 == 0) std::this_thread::sleep_for(pause);
                                         return eventOf(2 * i);
                                       }),
                          "even")
                        .transform<Event>(stopper);
  const auto odd = timed(env.from(osprey::readCsv<Event>(config.get<std::string>("input"))), "odd")
                       .transform<Event>(stopper);
  const auto byKey = [](const osprey::StreamProducer<Event>& stream) {
    return stream.groupByKey(&Event::key);
  };
  const auto keyed = byKey(even.merge(odd));

  const auto numbers = env.from(Partitions{events / 100, pause}).name("numbers");
  const auto sum = numbers.transform<std::int64_t>(Subtotal{})
                       .name("subtotals")
                       .aggregateAll(osprey::sum())
                       .name("sum");
  const auto greeting =
      env.from(std::vector<std::string>{"hello 1"}).transform<std::string>(Farewell{});

  Lines all = windows(keyed).merge(
      keyedState(keyed),
      byKey(even).join(byKey(odd), osprey::tumbling(50ms)).name("joined").map(ShowPair{"joined"}),
      byKey(even).intervalJoin(byKey(odd), -10ms, 20ms).name("near").map(ShowPair{"near"}),
      keyed.inTimeOrder().process<std::string>(numbers.broadcast(), Silence{}).name("silences"),
      sum.map([](const auto& total) { return line("sum", {total.value}); }), greeting);
  if (config.get("newer_state", false))
    all = all.merge(alerts(even.merge(odd)), changelogs(even, odd));
  for (int step = config.get("extra_steps", 0); step > 0; --step)
    all = all.shuffle().map([](std::string text) { return text; });
  return all;
}

std::string csvOf(std::uint64_t events) {
  // Long rows, so that a few thousand make several blocks.
  std::string text = "id,key,note\n";
  for (std::uint64_t id = 1; id < events; id += 2) {
    text += fmt::format("{},{},\"{:>600}\"\n", id, eventOf(id).key, "two\nlines");
  }
  return text;
}

void writeInto(const Lines& lines, const std::string& folder) {
  const Lines all = lines.filter([](const std::string&) { return true; });
  all.to(osprey::writeLines(folder + "/all.txt")).name("file");
  all.to(osprey::writeLines(folder + "/all.txt.gz")).name("gzip");
  all.to(osprey::writeLines(folder + "/parts/")).name("parts");
  all.to(OwnSink{folder + "/own"}).name("own");
}

}  // namespace pipelines
