#include "runtime/local/src/transport/channel.hpp"

#include <osprey/detail/dsl/records/describe_record.hpp>
#include <osprey/dsl/collector.hpp>

#include "support/checks.hpp"
#include "tasks/stage.hpp"

namespace channel_test {

using namespace osprey::detail;

/// Sends each number as a batch of its own, as its address or as its bytes.
struct ChannelPair final : Receiver {
  explicit ChannelPair(QueueLimits limits, bool remote = false)
      : local{push, 0, limits},
        encoding{push, 0, limits},
        decoding{recordType<int>, limits,
                 [this](std::size_t batches, std::size_t bytes) {
                   encoding.sendCredit.giveBack(batches, bytes);
                 }},
        channel{remote ? static_cast<Channel&>(encoding) : local},
        reader{remote ? static_cast<ChannelReader&>(decoding) : local} {
    flushFlag.clear();
    pull.bind("inproc://test");
  }

  void receive(Batch& batch) override {
    channel.send(batch);
    ++sent;
  }

  void receive(const Control& message) override { channel.send(message); }

  /// The next number, or -1 for a control message.
  int take() {
    std::optional<zmq::message_t> frame;
    while (!frame) frame = pull.take(std::nullopt);
    const ChannelMessage incoming{std::move(*frame)};
    reader.arrived(incoming.header);
    if (incoming.header.control) return -1;
    const int number = reader.open(incoming).records<int>().front();
    reader.close();
    return number;
  }

  FlushFlag flushFlag;
  Outlet outlet{recordType<int>, {.records = 1, .bytes = 1000}, {}, flushFlag, *this};
  zmq::context_t context{0};
  PullSocket pull{context};
  PushSocket push{context, "inproc://test"};
  LocalChannel local;
  RemoteChannel encoding;
  RemoteChannelReader decoding;
  Channel& channel;
  ChannelReader& reader;
  std::atomic<int> sent = 0;
};

TEST_CASE("a sender waits for a receiver that is late, and nothing is lost or reordered") {
  QueueLimits limits{.batches = 4, .bytes = 1000};
  bool remote = false;
  SUBCASE("bounded in batches") {}
  SUBCASE("between processes") { remote = true; }
  SUBCASE("bounded in bytes") { limits = {.batches = 1000, .bytes = 4 * sizeof(int)}; }
  ChannelPair pair{limits, remote};
  const std::jthread sender{[&] {
    for (int i = 0; i < 5000; ++i) {
      emit<int>(pair.outlet, i);
      if (i % 100 == 99) pair.channel.send(Control{Control::Kind::Barrier});
    }
  }};
  test::waitUntil([&] { return pair.sent == 4; });
  std::this_thread::sleep_for(50ms);
  CHECK(pair.sent == 4);

  int inPlace = 0;
  for (int i = 0; i < 5000; ++i) {
    if (pair.take() == i && (i % 100 != 99 || pair.take() == -1)) ++inPlace;
  }
  CHECK(inPlace == 5000);
  CHECK_FALSE(pair.pull.take(1ms));
}

TEST_CASE("a blocked sender and a blocked receiver both wake when the job is abandoned") {
  ChannelPair pair{{.batches = 1, .bytes = 1000}};
  PullSocket silent{pair.context};
  emit<int>(pair.outlet, 1);
  const std::jthread ender{[&] {
    std::this_thread::sleep_for(20ms);
    pair.channel.sendCredit.abandon();
    std::this_thread::sleep_for(20ms);
    pair.context.shutdown();
  }};
  CHECK_THROWS_AS(emit<int>(pair.outlet, 2), Abandoned);
  CHECK_THROWS_AS(silent.take(std::nullopt), Abandoned);
}

TEST_CASE("records wait for their sender to free them only within the queue's limit") {
  ChannelPair pair{{.batches = 4, .bytes = 1000}};
  Outlet texts{recordType<std::string>, {.records = 1, .bytes = 1000}, {}, pair.flushFlag, pair};
  const auto recordsLeftAfter = [&](std::size_t length) {
    emit<std::string>(texts, length, 'x');
    std::optional<zmq::message_t> frame;
    while (!frame) frame = pair.pull.take(std::nullopt);
    const Batch& batch = pair.reader.open(ChannelMessage{std::move(*frame)});
    pair.reader.close();
    return batch.size();
  };
  CHECK(recordsLeftAfter(900) == 1);
  CHECK(recordsLeftAfter(900) == 1);
  CHECK(recordsLeftAfter(2000) == 0);
}

TEST_CASE("a gap in the sequence is an error") {
  ChannelPair pair{{.batches = 4, .bytes = 1000}};
  emit<int>(pair.outlet, 1);
  emit<int>(pair.outlet, 2);
  CHECK(pair.pull.take(std::nullopt));
  CHECK_REFUSED(pair.take(), "message 1 came where 0 was due");
}

}  // namespace channel_test
