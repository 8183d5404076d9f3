#include <osprey/detail/dsl/operators/row_step.hpp>
#include <osprey/detail/dsl/records/describe_record.hpp>
#include <random>

#include "support/checks.hpp"

namespace outlet_test {

using namespace osprey::detail;
using osprey::Collector;
using osprey::Timestamp;

template <class T>
struct Harness final : Receiver, FlushFlag::Listener {
  explicit Harness(BatchLimits limits)
      : outlet{recordType<T>, limits, {.times = true, .splits = true}, flushFlag, *this} {
    flushFlag.listen(*this);
    flushFlag.clear();
  }

  void receive(Batch& batch) override {
    batches.emplace_back(std::make_unique<Batch>(batch.type()))->swap(batch);
  }

  void receive(const Control& /*message*/) override {}

  void onFlush(Flush /*what*/) override {
    flushFlag.clear();
    outlet.flush();
  }

  [[nodiscard]] std::vector<std::size_t> sizes() const {
    std::vector<std::size_t> all(batches.size());
    std::ranges::transform(batches, all.begin(), &Batch::size);
    return all;
  }

  FlushFlag flushFlag;
  Outlet outlet;
  Collector<T> out{outlet};
  std::vector<std::unique_ptr<Batch>> batches;
};

TEST_CASE("a batch leaves when it is full in records") {
  Harness<int> harness{{.records = 100, .bytes = 1 << 20}};
  for (int i = 0; i < 250; ++i) harness.out.push(i);
  CHECK(harness.sizes() == std::vector<std::size_t>{100, 100});
  harness.outlet.flush();
  harness.outlet.flush();
  CHECK(harness.sizes() == std::vector<std::size_t>{100, 100, 50});
  CHECK(harness.batches[2]->records<int>().back() == 249);
}

TEST_CASE("a batch leaves when it is full in bytes, heap included") {
  Harness<std::string> harness{{.records = 100, .bytes = 1000}};
  for (int i = 0; i < 7; ++i) harness.out.push(std::string(400, 'x'));
  CHECK(harness.sizes() == std::vector<std::size_t>{3, 3});
  CHECK(harness.batches[0]->bytes() >= 1200);
}

TEST_CASE("a batch leaves when the flush flag is set, and when its split ends") {
  Harness<int> harness{{.records = 100, .bytes = 1 << 20}};
  harness.out.push(1);
  harness.flushFlag.set();
  harness.out.push(2);
  harness.out.push(3);
  harness.out.enterSplit(7);
  harness.out.push(4);
  harness.out.flush();
  CHECK(harness.sizes() == std::vector<std::size_t>{2, 1, 1});
  CHECK(harness.batches[1]->split == 0);
  CHECK(harness.batches[2]->split == 8);
}

/// Each late record with the watermark at its arrival. The last entry is -1 with the final
/// watermark.
using Lateness = std::vector<std::pair<int, Timestamp>>;

Lateness latenessIn(const std::vector<std::unique_ptr<Batch>>& batches) {
  Lateness late;
  Timestamp watermark = Timestamp::min();
  for (const auto& batch : batches) {
    auto mark = batch->marks.begin();
    for (std::size_t row = 0; row <= batch->size(); ++row) {
      for (; mark != batch->marks.end() && mark->row == row; ++mark) watermark = mark->watermark;
      if (row < batch->size() && batch->times()[row] < watermark) {
        late.emplace_back(batch->records<int>()[row], watermark);
      }
    }
  }
  late.emplace_back(-1, watermark);
  return late;
}

TEST_CASE("watermarks cut no batch, and lateness stays exact through a step and a slice") {
  for (unsigned seed = 1; seed <= 50; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    Harness<int> source{{.records = 64, .bytes = 1 << 20}};
    Lateness expected;
    Timestamp watermark = Timestamp::min();
    for (int i = 0; i < 640; ++i) {
      const Timestamp time{1s * (i + static_cast<int>(random() % 8))};
      source.outlet.stamp(time);
      source.out.push(i);
      if (time < watermark && i % 3 != 0) expected.emplace_back(i, watermark);
      watermark = std::max(watermark, time - 3s);
      source.outlet.advance(watermark);
    }
    expected.emplace_back(-1, watermark);
    CHECK(source.batches.size() == 10);
    source.outlet.flush();

    Harness<int> filter{{.records = 1 + (random() % 100), .bytes = 1 << 20}};
    for (const auto& batch : source.batches) {
      const auto keep = [records = batch->records<int>()](int* slot, std::size_t row) {
        return selectIf(records[row] % 3 != 0, slot, records[row], false);
      };
      forEachRowRange(
          *batch, [&](Timestamp moved) { filter.outlet.advance(moved); },
          [&](std::size_t row, std::size_t end) {
            while (row < end) row = filter.outlet.fill<int>(row, end, batch->times(), keep);
          });
    }
    filter.outlet.flush();
    CHECK(latenessIn(filter.batches) == expected);

    // The two halves of each batch go to two receivers, and each must see its own late records.
    std::array<std::vector<std::unique_ptr<Batch>>, 2> halves;
    for (const auto& batch : filter.batches) {
      const std::size_t cut = random() % (batch->size() + 1);
      halves[0].emplace_back(std::make_unique<Batch>(batch->type()))->takeRows(*batch, 0, cut);
      halves[1]
          .emplace_back(std::make_unique<Batch>(batch->type()))
          ->takeRows(*batch, cut, batch->size());
    }
    Lateness both = latenessIn(halves[0]);
    CHECK(both.back() == expected.back());
    both.pop_back();
    std::ranges::copy(latenessIn(halves[1]), std::back_inserter(both));
    CHECK(test::sorted(both) == test::sorted(expected));
  }
}

TEST_CASE(
    "a relayed batch keeps its records, and is marked only where one is late and at its end") {
  Harness<int> source{{.records = 100, .bytes = 1 << 20}};
  for (const int second : {1, 5, 5, 3, 2, 9}) source.out.push(second);
  source.outlet.flush();
  Batch& batch = *source.batches[0];
  const int* const where = batch.records<int>().data();

  Harness<int> timed{{.records = 100, .bytes = 1 << 20}};
  const auto timeOf = [&](std::size_t row) { return Timestamp{1s * where[row]}; };
  const auto isPlausible = [](Timestamp /*time*/) { return true; };
  CHECK(timed.outlet.relay(batch, Timestamp::min(), {2s, Timestamp{6s}}, timeOf, isPlausible) ==
        Timestamp{9s});
  REQUIRE(timed.sizes() == std::vector<std::size_t>{6});
  CHECK(timed.batches[0]->records<int>().data() == where);
  CHECK(timed.batches[0]->times()[3] == Timestamp{3s});
  CHECK(timed.batches[0]->marks == std::vector<Mark>{{4, Timestamp{3s}}, {6, Timestamp{6s}}});
}

TEST_CASE("a run of records ends at the byte limit, at a flush and at an exception") {
  Harness<std::string> harness{{.records = 100, .bytes = 1000}};
  const auto make = [&](std::string* slot, std::size_t row) {
    if (row == 4) harness.flushFlag.set();
    if (row == 6) throw osprey::Error{"no more"};
    return makeAt(slot, 400, 'x');
  };
  const std::vector<Timestamp> times(9);
  CHECK(harness.outlet.fill<std::string>(0, 9, times, make) == 3);
  CHECK(harness.outlet.fill<std::string>(3, 9, times, make) == 5);
  CHECK_REFUSED(harness.outlet.fill<std::string>(5, 9, times, make), "no more");
  harness.outlet.flush();
  CHECK(harness.sizes() == std::vector<std::size_t>{3, 2, 1});
}

TEST_CASE("a loop that was fast still sees the flush flag soon, and at once after that") {
  Harness<int> harness{{.records = 1000, .bytes = 1 << 20}};
  const auto make = [&](int* slot, std::size_t row) {
    if (row >= 300) harness.flushFlag.set();
    return makeAt(slot, 0);
  };
  const std::vector<Timestamp> times(400);
  for (std::size_t row = 0; row < times.size();)
    row = harness.outlet.fill<int>(row, times.size(), std::span{times}, make);
  const std::vector<std::size_t> sizes = harness.sizes();
  CHECK(sizes.front() > 300);
  CHECK(sizes.front() <= 332);
  CHECK(sizes.size() == 1 + 400 - sizes.front());
}

TEST_CASE("the checks of all of a batch's times never say yes wrongly, and miss no usual case") {
  const std::vector<Timestamp> edges{Timestamp::min(), Timestamp{-1ns}, Timestamp{},
                                     Timestamp{1ns},   Timestamp{2ns},  Timestamp::max()};
  for (const Timestamp first : edges) {
    for (const Timestamp second : edges) {
      const bool isUsual = first >= Timestamp{};
      CHECK(ascend(std::vector{first, second}) == (isUsual && first <= second));
      for (const Timestamp time : edges) {
        if (first < second)
          CHECK(areAllWithin(std::vector{first, time}, first, second) ==
                (isUsual && first <= time && time < second));
      }
    }
  }
}

}  // namespace outlet_test
