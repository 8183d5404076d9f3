#include "runtime/src/local/channel.hpp"

#include <osprey/dsl/collector.hpp>
#include <osprey/dsl/records/erase.hpp>
#include <osprey/runtime/stage.hpp>

#include "support/checks.hpp"

namespace channel_test {

using namespace osprey::detail;

/// Sends each number as a batch of its own.
struct Line final : Receiver {
  explicit Line(QueueLimits limits) : channel{mailbox, 0, limits} { pulse.lower(); }

  void receive(Batch& batch) override {
    channel.send(batch);
    ++sent;
  }

  void receive(const Control& message) override { channel.send(message); }

  /// The next number, or -1 for a control message.
  int take() {
    std::optional<Message> message;
    while (!message) message = mailbox.take(std::nullopt);
    channel.arrived(*message);
    if (message->batch == nullptr) return -1;
    const int number = message->batch->records<int>().front();
    channel.giveBack(*message->batch, message->batch->bytes());
    return number;
  }

  Pulse pulse;
  Outlet outlet{recordType<int>, {.records = 1, .bytes = 1000}, {}, pulse, *this};
  zmq::context_t context{0};
  Mailbox mailbox{context, "test"};
  Channel channel;
  std::atomic<int> sent = 0;
};

TEST_CASE("a sender waits for a receiver that is late, and nothing is lost or reordered") {
  QueueLimits limits{.batches = 4, .bytes = 1000};
  SUBCASE("bounded in batches") {}
  SUBCASE("bounded in bytes") { limits = {.batches = 1000, .bytes = 4 * sizeof(int)}; }
  Line line{limits};
  const std::jthread sender{[&] {
    for (int i = 0; i < 5000; ++i) {
      emit<int>(line.outlet, i);
      if (i % 100 == 99) line.channel.send(Control{Control::Kind::Barrier});
    }
  }};
  test::waitUntil([&] { return line.sent == 4; });
  std::this_thread::sleep_for(50ms);
  CHECK(line.sent == 4);

  int inPlace = 0;
  for (int i = 0; i < 5000; ++i) {
    if (line.take() == i && (i % 100 != 99 || line.take() == -1)) ++inPlace;
  }
  CHECK(inPlace == 5000);
  CHECK_FALSE(line.mailbox.take(1ms));
}

TEST_CASE("a blocked sender and a blocked receiver both wake when the job is abandoned") {
  Line line{{.batches = 1, .bytes = 1000}};
  Mailbox silent{line.context, "silent"};
  emit<int>(line.outlet, 1);
  const std::jthread ender{[&] {
    std::this_thread::sleep_for(20ms);
    line.channel.abandon();
    std::this_thread::sleep_for(20ms);
    line.context.shutdown();
  }};
  CHECK_THROWS_AS(emit<int>(line.outlet, 2), Abandoned);
  CHECK_THROWS_AS(silent.take(std::nullopt), Abandoned);
}

TEST_CASE("a gap in the sequence is an error") {
  Line line{{.batches = 4, .bytes = 1000}};
  emit<int>(line.outlet, 1);
  emit<int>(line.outlet, 2);
  CHECK(line.mailbox.take(std::nullopt));
  CHECK_REFUSED(line.take(), "message 1 came where 0 was due");
}

}  // namespace channel_test
