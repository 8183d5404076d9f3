#include <filesystem>
#include <osprey/runtime/disk.hpp>
#include <random>

#include "connectors/jobs.hpp"

namespace positions_test {

using namespace osprey::detail;
using osprey::Poll;
using test::Sale;

/// Stands where the engine would, so that a reading can be ended at any point and started again.
class Driver final : Intake, JobState {
 public:
  explicit Driver(ReadOptions options) : options_{std::move(options)} {}

  test::Sales sales;
  std::vector<std::uint64_t> badLines;

  /// What each task starts with.
  std::vector<SourceState> shareOut(std::vector<SourceState> saved, std::size_t tasks) {
    const osprey::Config config;
    return fileOrigin(options_, schemaOf<Sale>())
        ->shareOut(std::move(saved), {"read", 0, tasks, config, *this});
  }

  /// Starts afresh from `state`, as another process would.
  Poll run(SourceState& state, int calls) {
    const std::shared_ptr<Origin> origin = fileOrigin(options_, schemaOf<Sale>());
    const std::unique_ptr<Reading> reading = origin->open(state);
    Poll answer = Poll::More;
    for (const std::size_t before = sales.size(); answer == Poll::More && calls > 0;) {
      answer = reading->next(*this);
      if (sales.size() > before) --calls;
    }
    return answer;
  }

 private:
  void take(Decoder& decoder, std::string_view text) override {
    if (Sale sale; decoder.decode(text, &sale)) sales.push_back(sale);
  }
  void reject(osprey::BadRecord record) override { badLines.push_back(record.line); }
  void openSplits(std::span<const std::uint64_t> /*splits*/) override {}
  void enterSplit(std::uint64_t /*split*/) override {}
  void endSplit(std::uint64_t /*split*/) override {}
  [[nodiscard]] bool stopping() const override { return false; }
  [[nodiscard]] bool failed() const override { return false; }
  void stop() override {}
  [[nodiscard]] osprey::Guarantee guarantee() const override {
    return osprey::Guarantee::ExactlyOnce;
  }
  Disk& disk() override { return disk_; }

  Disk disk_;
  ReadOptions options_;
};

TEST_CASE("files are read on by any number of tasks, with no record lost or repeated") {
  constexpr int rows = 2'500;
  const test::Folder folder;
  test::Sales sales;
  for (const char* name : {"a.csv", "b.csv.gz"}) {
    test::Strings lines{"Title", "shop,amount"};
    for (int row = 0; row < rows; ++row) {
      const Sale& sale = sales.emplace_back(
          Sale{std::string(2000, 'x') + '\n', static_cast<double>(sales.size())});
      lines.push_back('"' + sale.shop + "\"," + std::to_string(sale.amount));
    }
    lines.emplace_back("bad");
    test::writeAll(lines, osprey::writeLines(folder.path(name)));
  }
  for (const unsigned seed : {1U, 2U, 3U}) {
    std::mt19937 random{seed};
    Driver driver{fileOptions(Format::Csv, folder.path())};
    std::vector<SourceState> states;
    for (bool done = false; !std::exchange(done, true);) {
      states = driver.shareOut(std::move(states), 1 + (random() % 4));
      for (SourceState& state : states)
        done &= driver.run(state, static_cast<int>(random() % 20)) == Poll::Done;
    }
    std::ranges::sort(driver.sales, {}, &Sale::amount);
    CHECK((driver.sales == sales));
    CHECK(driver.badLines == std::vector<std::uint64_t>(2, (2 * rows) + 3));
  }
}

/// What becomes of `log`, which holds the row of shop `a`, while its job is down.
struct Rotation {
  std::string how;
  /// Names and rows, in the order of writing. One with no rows is what `log` is renamed to.
  std::vector<std::pair<std::string, std::string>> files;
  std::string shops = "abc";
};

const std::vector<Rotation> rotations{
    {"renamed", {{"log.1", ""}, {"log.1", "a,1\nb,2"}, {"log", "c,3"}}},
    {"copied", {{"log.1", "a,1\nb,2"}, {"log", "c,3"}}},
    {"compressed", {{"log.1.gz", "a,1\nb,2"}, {"log", "c,3"}}},
    {"twice", {{"log.2", ""}, {"log.1", "b,2"}, {"log", "c,3"}}},
    {"restored", {{"gone/log", ""}, {"log", "a,1\nb,2\nc,3"}}},
    {"replaced", {{"log", "c,3"}}, "ac"},
};

TEST_CASE("what has been rotated while the job was down is read once, and in order") {
  for (const char* path : {"log", "log*"}) {
    for (const Rotation& rotation : rotations) {
      INFO(std::string{path}, " ", rotation.how);
      const test::Folder folder;
      std::filesystem::create_directory(folder.path("gone"));
      test::Capture errors{stderr};
      ReadOptions options = fileOptions(Format::Csv, folder.path(path));
      options.follows = true;
      Driver driver{options};
      SourceState state;
      // The file system's own clock is too coarse to tell these apart.
      auto time = std::filesystem::file_time_type::clock::now();
      const auto write = [&](const std::string& name, const std::string& rows) {
        if (rows.empty()) return std::filesystem::rename(folder.path("log"), folder.path(name));
        test::writeAll(test::Strings{"shop,amount\n" + rows},
                       osprey::writeLines(folder.path(name)));
        std::filesystem::last_write_time(folder.path(name), time += 1s);
      };
      write("log", "a,1");
      CHECK(driver.run(state, 100) == Poll::Idle);
      for (const auto& [name, rows] : rotation.files) write(name, rows);
      CHECK(driver.run(state, 100) == Poll::Idle);
      CHECK(driver.run(state, 100) == Poll::Idle);

      std::string shops;
      for (const Sale& sale : driver.sales) shops += sale.shop;
      CHECK(shops == rotation.shops);
      CHECK(test::contains(errors.text(), "from line 3 on are lost") == (shops != "abc"));
    }
  }
}

TEST_CASE("a neighbour with a number in its name is not taken for a rotation") {
  for (const std::string name : {"shard", "shard.1"}) {
    test::Folder folder;
    ReadOptions options = fileOptions(Format::Csv, folder.write(name, "shop,amount\na,1\n"));
    options.follows = true;
    Driver driver{options};
    SourceState state;
    driver.run(state, 100);
    std::filesystem::last_write_time(folder.write("shard.2", "shop,amount\nb,2\n"),
                                     std::filesystem::file_time_type::clock::now() + 1s);
    driver.run(state, 100);
    CHECK(driver.sales == test::Sales{{"a", 1}});
  }
}

}  // namespace positions_test
