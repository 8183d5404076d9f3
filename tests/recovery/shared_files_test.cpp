// Checkpoints of state that is too large to be kept in the checkpoint's own file.
#include <fstream>

#include "recovery/runs.hpp"

namespace shared_files_test {

namespace fs = std::filesystem;
using test::Strings;
using test::Text;

constexpr int keys = 12'000;

struct OldTally {
  int seen = 0;
};

struct Tally {
  std::string word;
  double weight = 0;
};

/// Each word comes once in the first run. Each later run has ten of them again.
struct Job : test::Runs {
  Strings words;

  Job() {
    for (int key = 0; key < keys; ++key)
      words.push_back(std::to_string(key) + std::string(80, '-'));
    config.set("osprey.checkpoint.keep", 2);
  }

  template <class Steps>
  Strings runWith(Steps steps, bool ends = false) {
    const Strings lines = run({words, ends}, steps);
    for (int key = 0; key < 10; ++key) words.push_back(words[key]);
    return lines;
  }

  /// Gives how often the first word has come.
  int again(bool ends = false) {
    const Strings lines =
        runWith([](const Text& text) { return test::numbered(text).name("n"); }, ends);
    return static_cast<int>(std::ranges::count_if(
               lines, [&](const std::string& line) { return line.starts_with(words.front()); })) *
           (std::ranges::adjacent_find(lines) == lines.end() ? 1 : -1);
  }

  /// The largest first.
  [[nodiscard]] std::vector<fs::path> shared() const {
    std::vector<fs::path> files(fs::directory_iterator{path("checkpoints/shared")}, {});
    std::ranges::sort(files, std::greater{},
                      [](const fs::path& file) { return fs::file_size(file); });
    return files;
  }
};

TEST_CASE("checkpoints share their files, also across a resume with other tasks") {
  Job job;
  CHECK(job.again() == 1);
  const fs::path whole = job.shared().at(0);
  for (int run = 2; run <= 4; ++run) {
    job.config.set("osprey.parallelism", (run % 3) + 1);
    CHECK(job.again() == run);
    CHECK(job.shared().at(0) == whole);
    CHECK(fs::file_size(job.shared().at(1)) < 2000);
    CHECK(fs::file_size(job.path(job.checkpoints().front())) < 20'000);
  }
}

TEST_CASE("shared files that no checkpoint needs are deleted, and other files are not") {
  Job job;
  job.again();
  const std::string left =
      job.write("checkpoints/shared/0123456789abcdef", "of a job that was killed");
  const std::string notes = job.write("checkpoints/shared/notes.txt", "");
  job.config.set("osprey.checkpoint.keep", 1);
  CHECK(job.again(true) == 2);
  CHECK(job.shared() == std::vector<fs::path>{notes});
  CHECK_FALSE(fs::exists(left));
}

TEST_CASE("a checkpoint folder can be moved, and a lone checkpoint says why it cannot") {
  Job job;
  job.again();
  fs::copy(job.path(job.checkpoints().front()), job.path("copy"));
  fs::rename(job.path("checkpoints"), job.path("moved"));
  job.config.set("osprey.checkpoint.savepoint", job.path("copy"));
  CHECK_REFUSED(job.again(), "A checkpoint cannot be copied alone");
  job.config.set("osprey.checkpoint.savepoint", "").set("osprey.checkpoint.dir", job.path("moved"));
  CHECK(job.again() == 2);
}

TEST_CASE("a savepoint is one file, whatever the size of the state") {
  Job job;
  job.config.set("osprey.state.memory", "64KB").set("osprey.parallelism", 2);
  job.again();
  {
    osprey::Environment env{job.config};
    struct Waits : test::Words {
      static osprey::Poll next(osprey::Collector<std::string>& /*out*/) {
        return osprey::Poll::Idle;
      }
    };
    test::numbered(env.from(Waits{})).name("n").to(osprey::writeLines(job.path("out"))).name("out");
    osprey::Job running = env.start();
    running.savepoint(job.path("saved"));
    running.stop();
    running.wait();
  }
  fs::remove_all(job.path("checkpoints"));
  job.config.set("osprey.checkpoint.savepoint", job.path("saved")).set("osprey.parallelism", 3);
  CHECK(job.again() == 2);
  std::fstream{job.path("saved")}.seekp(100'000).put('!');
  CHECK(job.again() == 3);
  // The loss of a shared file must not send the job back to the savepoint.
  fs::remove(job.shared().at(0));
  CHECK_REFUSED(job.again(), "is missing, and there is no older checkpoint");
  job.config.set("osprey.checkpoint.dir", job.path("other"));
  CHECK_REFUSED(job.again(), "saved' is damaged: its checksum is wrong");
}

TEST_CASE("a shared file that is missing or damaged is named, and nothing is changed") {
  Job job;
  job.again();
  job.again();
  const fs::path file = job.shared().front();
  const std::string output = job.read("out");
  fs::copy(file, job.path("backup"));
  std::string message = "its checksum is wrong";
  SUBCASE("damaged") { std::fstream{file}.seekp(100'000).put('!'); }
  SUBCASE("cut short") {
    fs::resize_file(file, 100'000);
    message = "it ends too early";
  }
  SUBCASE("missing") {
    fs::remove(file);
    message = file.filename().string() + "' is missing";
  }
  CHECK_REFUSED(job.again(), message.c_str());
  CHECK(job.read("out") == output);
  fs::copy(job.path("backup"), file, fs::copy_options::overwrite_existing);
  CHECK(job.again() == 3);
}

TEST_CASE("the job falls back if only the newest checkpoint needs a lost file") {
  Job job;
  job.again();
  job.again();
  fs::remove(job.shared().back());
  CHECK(job.again() == 3);
  CHECK(test::contains(job.errors.text(), "is missing, so an older checkpoint is used"));
}

TEST_CASE("migrateState converts each state once") {
  Job job;
  SUBCASE("in memory") {}
  SUBCASE("on disk") { job.config.set("osprey.state.memory", "16KB").set("osprey.parallelism", 2); }
  job.runWith([](const Text& text) {
    return text.groupByKey(std::identity{})
        .mapWithState(OldTally{},
                      [](OldTally& tally, const std::string& /*word*/) {
                        return "old " + std::to_string(++tally.seen);
                      })
        .name("n");
  });
  const auto weigh = [](const Text& text) {
    return text.groupByKey(std::identity{})
        .mapWithState(Tally{},
                      [](Tally& tally, const std::string& /*word*/) {
                        return tally.word + std::to_string(static_cast<int>(++tally.weight));
                      })
        .name("n");
  };
  const auto migrated = [&](const Text& text) {
    return weigh(text).migrateState<OldTally>(
        [](OldTally old) { return Tally{"new ", old.seen * 100.0}; });
  };
  const auto failing = [&](const Text& text) {
    return weigh(text).migrateState<OldTally>(
        [](OldTally /*old*/) -> Tally { throw osprey::Error{"no"}; });
  };
  CHECK_REFUSED(job.runWith(weigh), "the field seen is gone");
  CHECK_REFUSED(job.runWith(failing), "cannot resume n from");
  CHECK(std::ranges::count(job.runWith(migrated), "new 101") == 10);
  CHECK(std::ranges::count(job.runWith(migrated), "new 102") == 10);
  CHECK(std::ranges::count(job.runWith(weigh), "new 103") == 10);
}

TEST_CASE("a migration that could never be told from the state, or is not to it, is refused") {
  test::Runs runs;
  const auto with = [&](auto convert) {
    runs.run({}, [&](const Text& text) {
      return test::numbered(text).template migrateState<int>(convert);
    });
  };
  CHECK_REFUSED(with([](int old) { return old * 2; }), "both are saved as i32");
  CHECK_REFUSED(with([](int old) { return old * 0.5; }), "this step saves no f64");
}

}  // namespace shared_files_test
