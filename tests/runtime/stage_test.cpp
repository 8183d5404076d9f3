// Drives stages with no threads or sockets, as a second engine would.
#include "tasks/stage.hpp"

#include <map>
#include <osprey/detail/compiler/plan.hpp>
#include <osprey/osprey.hpp>

#include "dsl/src/pipeline.hpp"
#include "runtime/local/src/transport/inbox.hpp"
#include "state/state_backend.hpp"
#include "support/checks.hpp"

namespace stage_test {

using namespace osprey::detail;
using osprey::Collector;
using Strings = std::vector<std::string>;
using Text = osprey::StreamProducer<std::string>;

constexpr Control barrier{Control::Kind::Barrier, 1};
constexpr BatchLimits limits{.records = 100, .bytes = 1 << 20};
constexpr osprey::Timestamp zero{};

/// The second stage is what `build` adds, between a source and a sink that are not run.
template <class Build>
Topology topologyOf(std::size_t tasks, Build build) {
  const auto pipeline = std::make_shared<Pipeline>();
  osprey::Environment env{pipeline};
  build(env.from(Strings{}).shuffle().parallelism(1)).shuffle().print();
  return emitTopology(compile(pipeline->graph, readSettings(test::withParallelism(tasks))));
}

/// One task of the second stage. It records everything that the stage sends.
struct Harness final : StageHost, Receiver, JobState {  // NOLINT(misc-multiple-inheritance)
  explicit Harness(const Topology& topology, std::size_t task = 0,
                   std::span<const TaskState> state = {})
      : stage{topology, 1, task, limits, config, *this} {
    flag.clear();
    stage.open(state);
  }

  void feed(const Strings& records) {
    Outlet outlet{recordType<std::string>, limits, {}, flag, *this};
    for (const std::string& record : records) emit<std::string>(outlet, record);
    outlet.flush();
  }

  JobState& job() override { return *this; }
  StateBackend& stateBackend() override { return backend; }
  [[nodiscard]] bool stopping() const override { return false; }
  [[nodiscard]] bool failed() const override { return false; }
  void stop() override {}
  [[nodiscard]] osprey::Guarantee guarantee() const override { return osprey::Guarantee::None; }
  Disk& disk() override { return files; }

  void receive(Batch& batch) override { stage.accept(batch, 0); }
  void send(std::size_t /*link*/, std::size_t /*target*/, Batch& batch) override {
    ++batches;
    std::ranges::copy(batch.records<std::string>(), std::back_inserter(sent));
  }
  void send(std::size_t /*link*/, std::size_t /*target*/, const Control& message) override {
    sent.emplace_back(message.kind == Control::Kind::End ? "<end>" : "<control>");
  }
  void receive(const Control& message) override { stage.accept(message); }
  [[nodiscard]] osprey::Timestamp now() const override { return time; }
  [[nodiscard]] osprey::Duration waited() const override { return {}; }
  FlushFlag& flushFlag() override { return flag; }
  Wakeup& wakeup() override { return signal; }
  void rearm() override { flag.clear(); }
  bool watermarksDue() override { return std::exchange(watermarksAreDue, false); }
  StepCounters stepCounters(std::size_t component) override { return {&counted[component]}; }
  void fail(const osprey::TaskContext& where, std::exception_ptr /*cause*/) noexcept override {
    blamed = &where;
  }

  Disk files;
  StateBackend backend{{.budget = 1U << 30U}};
  FlushFlag flag;
  Wakeup signal;
  bool watermarksAreDue = false;
  std::size_t batches = 0;
  osprey::Timestamp time = zero;
  osprey::Config config;
  std::map<std::size_t, Counters> counted;
  Strings sent;
  const osprey::TaskContext* blamed = nullptr;
  Stage stage;
};

struct Numbering {
  int state = 0;

  static void configure(osprey::Configurer& configurer) { configurer.tickEvery(10s); }
  void process(const std::string& record, Collector<std::string>& out) {
    out.push(record + std::to_string(++state));
  }
  static void tick(Collector<std::string>& out) { out.push("tick"); }
  static void finish(Collector<std::string>& out) { out.push("last"); }
};

Text numbered(const Text& text) {
  return text.transform<std::string>(Numbering{}).map([](const std::string& record) {
    return record + '!';
  });
}

TEST_CASE("a control message keeps its place among the records") {
  const Topology topology = topologyOf(1, numbered);
  Harness task{topology};
  task.feed({"a", "b"});
  CHECK(task.sent.empty());
  task.stage.accept(barrier);
  task.feed({"c"});
  task.stage.accept(Control{Control::Kind::End});
  CHECK(task.sent == Strings{"a1!", "b2!", "<control>", "c3!", "last!", "<end>"});
}

TEST_CASE("ticks follow the engine's clock, and missed ones are not made up") {
  const Topology topology = topologyOf(1, numbered);
  Harness task{topology};
  task.time = zero + 9s;
  task.stage.tick();
  CHECK(task.sent.empty());
  task.feed({"a"});
  task.time = zero + 35s;
  task.stage.tick();
  CHECK(task.sent == Strings{"a1!", "tick!"});
  CHECK(task.stage.deadline() == zero + 40s);
}

TEST_CASE("a watermark with no record waits for the task's turn, or for it to sleep") {
  const auto pipeline = std::make_shared<Pipeline>();
  osprey::Environment env{pipeline};
  env.from(Strings{})
      .shuffle()
      .parallelism(1)
      .eventTime([](const std::string& record) { return zero + (1s * record.size()); },
                 osprey::ascending())
      .groupByKey([](const std::string& /*record*/) { return 0; })
      .window(osprey::sessions(1s))
      .count()
      .print();
  const Topology topology =
      emitTopology(compile(pipeline->graph, readSettings(test::withParallelism(4))));
  Harness task{topology};
  const auto batchesFor = [&](const Strings& records, Flush what) {
    task.feed(records);
    task.stage.flush(what);
    return std::exchange(task.batches, 0);
  };
  CHECK(batchesFor({"a"}, Flush::Records) == 1);
  CHECK(batchesFor({}, Flush::All) == 3);
  CHECK(batchesFor({"bb"}, Flush::Records) == 1);
  task.watermarksAreDue = true;
  CHECK(batchesFor({}, Flush::Records) == 3);
  CHECK(task.sent == Strings{"a", "bb"});
}

TEST_CASE("a part's state is saved and restored") {
  const Topology topology = topologyOf(1, numbered);
  Harness before{topology};
  before.feed({"a", "b"});
  std::vector<TaskState> saved;
  for (PendingState& each : before.stage.checkpoint(barrier))
    saved.push_back(std::move(each).await());
  Harness after{topology, 0, saved};
  after.feed({"c"});
  after.stage.flush();
  CHECK(after.sent == Strings{"c3!"});
}

TEST_CASE("nothing ticks after the last barrier") {
  const Topology topology = topologyOf(1, numbered);
  Harness task{topology};
  static_cast<void>(task.stage.checkpoint(barrier));
  CHECK(task.stage.deadline() == zero + 10s);
  static_cast<void>(task.stage.checkpoint({.kind = Control::Kind::Barrier, .id = 2, .last = true}));
  CHECK_FALSE(task.stage.deadline());
}

TEST_CASE(
    "an inbox gives one barrier when all have come, and holds what follows each if it aligns") {
  const auto arrivals = [](bool aligned) {
    const Topology topology = topologyOf(1, numbered);
    Harness task{topology};
    zmq::context_t context{0};
    Inbox inbox{context, aligned};
    inbox.socket.bind("inproc://inbox");
    PushSocket socket{context, "inproc://inbox"};
    std::deque<LocalChannel> senders;
    for (const std::size_t sender : {0, 1})
      inbox.addSender(0, senders.emplace_back(socket, sender, QueueLimits{9, 999}));
    InputGate gate{task.stage, topology, inbox.links()};

    Batch batch{recordType<std::string>};
    senders[0].send(barrier);
    senders[0].send(batch);
    senders[0].send(Control{Control::Kind::End});
    senders[0].send(batch);
    senders[1].send(batch);
    senders[1].send(barrier);
    for (LocalChannel& sender : senders) sender.send(Control{Control::Kind::Completion, 1});
    std::string seen;
    while (const std::optional<ChannelMessage> incoming = inbox.take(20ms, gate)) {
      const std::optional<Control> control = incoming->header.control;
      seen += !control                                  ? 'r'
              : control->kind == Control::Kind::Barrier ? 'b'
              : control->kind == Control::Kind::End     ? 'e'
                                                        : 'c';
      seen += std::to_string(incoming->header.sender) + ' ';
    }
    return seen;
  };
  CHECK(arrivals(true) == "r1 b1 r0 e0 r0 c0 ");
  CHECK(arrivals(false) == "r0 r1 b1 e0 r0 c0 ");
}

}  // namespace stage_test
