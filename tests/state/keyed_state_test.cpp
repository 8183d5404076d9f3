// Keyed state, its timers and its change log, with no job around them.
#include <filesystem>
#include <fstream>
#include <map>
#include <osprey/detail/dsl/state/keyed_state.hpp>
#include <random>

#include "state/memory_limit.hpp"
#include "state/state_backend.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace keyed_state_test {

using namespace osprey::detail;
using osprey::Timestamp;
namespace fs = std::filesystem;

struct Value {
  std::string text;
  Timestamp due;
  TimerHandle handle{};
};

using Model = std::map<int, std::pair<std::string, Timestamp>>;

/// One task's state, in which each key has a text and a timer.
struct Task {
  static constexpr KeyedTable<int, std::string, Timestamp> table{"states"};

  struct Layout {
    static constexpr RowFormat format = table.format();
    Task* task;

    static void save(const Value& value, RowWriter& row) { table.put(row, value.text, value.due); }
    static Value load(const StateRow& row) {
      return table.only(
          row, [](std::string text, Timestamp due) { return Value{std::move(text), due}; });
    }
    static DueTimes dueTimes(const Value& value) { return {value.due}; }
    void schedule(int key, Value& value) const {
      task->timers.schedule(value.handle = {}, value.due, key);
    }
  };

  Task(const test::Folder& folder, std::size_t budget)
      : backend{{budget, 1, std::make_shared<SharedFolder>(folder.path(), disk),
                 std::make_shared<ScratchFolder>(folder.path())}} {}

  void set(int key, std::string text, Timestamp due) {
    Value& value = state.at(key).value;
    value.text = std::move(text);
    timers.schedule(value.handle, value.due = due, key);
  }

  /// Erases the keys that are due, and gives them in the order in which they came.
  std::vector<std::pair<Timestamp, int>> fireUpTo(Timestamp limit) {
    std::vector<std::pair<Timestamp, int>> fired;
    for (auto time = timers.next(); time && *time <= limit; time = timers.next()) {
      for (const int key : timers.takeAt(*time)) {
        auto* const entry = state.findInMemory(key);
        if (entry == nullptr || !entry->value.handle.take(*time)) continue;
        if (entry->value.due > *time) {
          timers.schedule(entry->value.handle, entry->value.due, key);
        } else {
          fired.emplace_back(*time, key);
          state.erase(entry);
        }
      }
    }
    return fired;
  }

  std::vector<SortedRun> save() { return store.snapshot().awaitRuns(); }

  Disk disk;
  StateBackend backend;
  StateStore store{backend};
  KeyedState<int, Value, Layout> state{store, {this}};
  TimerQueue<int> timers{state, TimeDomain::Event};
};

Model modelOf(const std::vector<SortedRun>& runs) {
  Model model;
  mergeRuns(runs, [&](const StateRow& row) {
    const Value value = Task::Layout::load(row);
    model[osprey::Reader{row.key()}.read<int>()] = {value.text, value.due};
  });
  return model;
}

Timestamp at(std::uint64_t count) { return Timestamp{1ms * count}; }

void fill(Task& task, int keys, char letter = 'a') {
  for (int key = 0; key < keys; ++key) task.set(key, std::string(64, letter), at(1));
}

TEST_CASE("keyed state and its timers agree with a map, in any budget and through restores") {
  for (unsigned seed = 1; seed <= 12; seed += test::stride()) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const test::Folder folder;
    const auto anyBudget = [&] { return std::size_t{1} << (10 + (4 * (random() % 4))); };
    auto task = std::make_unique<Task>(folder, anyBudget());
    const auto anyKey = [&, keys = 10U << (seed % 4 * 3)] {
      return static_cast<int>(random() % keys);
    };
    Model model;
    std::uint64_t now = 0;
    for (int step = 0; step < 20'000; ++step) {
      const int key = anyKey();
      const auto choice = random() % 2000;
      if (choice < 1100) {
        model[key] = {std::string(random() % 200, 'x'), at(now + 1 + (random() % 300))};
        task->set(key, model[key].first, model[key].second);
      } else if (choice < 1400) {
        model.erase(key);
        task->state.erase(key);
      } else if (choice < 1800) {
        const auto* const entry = task->state.peek(key);
        REQUIRE((entry != nullptr) == model.contains(key));
        REQUIRE((entry == nullptr || entry->value.text == model[key].first));
      } else if (choice < 1900) {
        task->store.trim();
        REQUIRE(task->store.usage().keys == model.size());
      } else if (choice < 1940) {
        const std::vector<Hashed<int>> keys{key, anyKey(), anyKey(), key};
        task->state.fetch(keys);
      } else if (choice < 1980) {
        const auto fired = task->fireUpTo(at(now += random() % 8));
        REQUIRE(std::ranges::is_sorted(fired, {}, [](const auto& each) { return each.first; }));
        for (const auto& [time, due] : fired) REQUIRE(model.extract(due).mapped().second == time);
        for (const auto& [kept, value] : model) REQUIRE_FALSE(value.second <= at(now));
      } else if (choice < 1983) {
        task->state.update([](auto& entry) { return (entry.value.text += 'u').size() % 5 != 0; });
        for (auto& [each, value] : model) value.first += 'u';
        std::erase_if(model, [](const auto& each) { return each.second.first.size() % 5 == 0; });
      } else if (choice < 1997) {
        REQUIRE((modelOf(task->save()) == model));
      } else {
        const std::vector<SortedRun> runs = task->save();
        task = std::make_unique<Task>(folder, anyBudget());
        task->store.restore(runs);
      }
    }
    Model drained;
    task->state.drain([&](auto entries) {
      for (const auto& [key, value] : entries)
        REQUIRE(drained.try_emplace(key, value.text, value.due).second);
    });
    CHECK((drained == model));
    CHECK(modelOf(task->save()).empty());
  }
}

TEST_CASE("a snapshot writes what has changed, and the runs stay near the size of the state") {
  constexpr int keys = 20'000;
  const test::Folder folder;
  Task task{folder, 1U << 30U};
  fill(task, keys);
  const std::uint64_t whole = sizeOf(task.save());
  CHECK(sizeOf(task.save()) == whole);

  std::mt19937 random{1};
  std::uint64_t largest = 0;
  for (int round = 0; round < 200; ++round) {
    for (int i = 0; i < keys / 100; ++i)
      task.set(static_cast<int>(random() % keys), std::string(64, 'b'), at(1));
    const std::vector<SortedRun> runs = task.save();
    CHECK(runs.back().size() < whole / 50);
    largest = std::max(largest, sizeOf(runs));
    CHECK(runs.size() < 300);
    if (sizeOf(runs) > whole * 3 / 2)
      test::waitUntil([&] { return sizeOf(task.save()) <= (whole * 3 / 2) + 4096; });
  }
  CHECK(largest < 2 * whole);

  for (int key = 10; key < keys; ++key) task.state.erase(key);
  const std::vector<SortedRun> few = task.save();
  REQUIRE(few.size() == 1);
  CHECK(few.front().path.empty());
  CHECK(modelOf(few).size() == 10);
}

TEST_CASE("a file that is lost or damaged under a running task is replaced") {
  const test::Folder folder;
  const std::size_t budget = std::size_t{1} << 30U;
  for (const std::size_t memory : {budget, budget >> 14U}) {
    Task task{folder, memory};
    fill(task, 10'000);
    task.store.trim();
    const std::vector<SortedRun> before = task.save();
    const Model model = modelOf(before);
    fs::remove(before.front().path);
    test::Capture errors{stderr};
    CHECK((modelOf(task.save()) == model));
    CHECK(
        test::contains(errors.text(), "is missing, so this checkpoint writes all the state again"));
  }

  Task task{folder, budget};
  fill(task, 10'000);
  const std::string path = task.save().front().path;
  std::fstream{path}.seekp(5000).put('!');
  CHECK_REFUSED(modelOf(task.save()), "is damaged: its checksum is wrong");
  // Compaction reads the file, and must not copy the damage.
  test::Capture errors{stderr};
  test::waitUntil([&] {
    fill(task, 1000, 'b');
    return task.save().front().path != path;
  });
  CHECK(modelOf(task.save()).size() == 10'000);
  CHECK(test::contains(errors.text(), "its checksum is wrong, so this checkpoint writes all"));
}

TEST_CASE("erased keys and their timers are freed") {
  const test::Folder folder;
  Task task{folder, 1U << 30U};
  const auto settled = [&] {
    test::waitUntil([&] { return task.store.trim(), task.store.usage().memory < 100'000; });
    return task.store.usage().keys;
  };
  fill(task, 100'000);
  CHECK(task.store.usage().memory > 5'000'000);
  for (int key = 0; key < 100'000; ++key) task.state.erase(key);
  CHECK(settled() == 0);
  for (int again = 0, same = 7; again < 100'000; ++again) {
    task.set(same, "", at(1000));
    task.state.erase(same);
  }
  CHECK(settled() == 0);
}

TEST_CASE("a scratch folder goes with its owner, or else with the next one") {
  const test::Folder folder;
  const std::string abandoned = folder.path("osprey-state-0123456789abcdef");
  const std::string unrelated = folder.path("osprey-state-notes");
  for (const std::string& path : {abandoned + "/old", unrelated}) fs::create_directories(path);
  fs::path own;
  {
    ScratchFolder scratch{folder.path()};
    own = fs::path{scratch.newPath()}.parent_path();
    ScratchFolder::removeAbandoned(folder.path());
    CHECK(fs::status(own).permissions() == fs::perms::owner_all);
  }
  CHECK(std::tuple{fs::exists(own), fs::exists(abandoned), fs::exists(unrelated)} ==
        std::tuple{false, false, true});
}

TEST_CASE("the memory limit is the lowest of the machine's and its control groups'") {
  test::Folder root;
  const std::size_t machine = memoryLimit(root.path());
  for (const char* path : {"proc/self", "sys/fs/cgroup/a/b", "sys/fs/cgroup/memory"})
    fs::create_directories(root.path(path));
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/b/memory.max", "max\n");
  CHECK(memoryLimit(root.path()) == machine);
  root.write("sys/fs/cgroup/a/memory.max", "5000\n");
  CHECK(memoryLimit(root.path()) == 5000);
  root.write("proc/self/cgroup", "5:cpu:/a\n4:memory:/docker/1\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  CHECK(memoryLimit(root.path()) == 7000);
}

}  // namespace keyed_state_test
