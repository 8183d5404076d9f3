// Random writes, rotations, stops and kills, against the list of the lines that were written.
#include <fmt/format.h>

#include <random>

#include "connectors/log_folder.hpp"

namespace rotation_model_test {

using osprey::detail::SourceState;
using test::Strings;

enum class Naming : std::uint8_t { Falling, Rising, Dated, DatedWithinName, InSubfolder, Linked };
enum class Compression : std::uint8_t { None, AtOnce, Delayed };

constexpr int mostRotations = 20;

struct Scheme {
  Naming naming;
  Compression compression;
  bool copies;
  bool keepsTimes;
  bool appends;
  bool hasBanner;
  /// How many rotated files are kept.
  int kept;
};

/// One log, with its writer and its rotator.
class Log {
 public:
  Log(test::LogFolder& folder, std::string stem, Scheme scheme)
      : folder_{&folder}, stem_{std::move(stem)}, scheme_{scheme} {
    begin();
    // A gap shows only if the file that was being read, or one before it, can be told from others.
    if (scheme.kept < mostRotations) write(3, 60, true);
  }

  Strings lines;

  [[nodiscard]] std::string name() const { return stem_ + ".log"; }

  /// The last line may be left without its end.
  void write(std::size_t count, std::size_t width, bool whole) {
    std::string text = std::exchange(unfinished_, {});
    for (; count > 0; --count)
      text +=
          lines.emplace_back(fmt::format("{} {} {:x<{}}", stem_, lines.size(), "", width)) + '\n';
    if (!whole && text.size() > 2) unfinished_ = text.substr(text.size() - 2);
    file_ << std::string_view{text}.substr(0, text.size() - unfinished_.size()) << std::flush;
  }

  /// `meanwhile` is called between the steps of the rotation.
  void rotate(const std::function<void()>& meanwhile) {
    write(0, 0, true);
    test::LogFolder::letTimePass();
    ++rotations_;
    for (int age = std::min(rotations_, scheme_.kept + 1) - 1; age > 0; --age) makeOlder(age);
    meanwhile();
    const std::string rotated = nameAt(0);
    const auto written = std::filesystem::last_write_time(folder_->path(name()));
    if (scheme_.copies) {
      folder_->copy(name(), rotated);
      meanwhile();
      test::LogFolder::letTimePass();
      folder_->truncate(name());
      writeBanner();
    } else {
      if (scheme_.naming != Naming::Linked) folder_->rename(name(), rotated);
      meanwhile();
      write(1, 0, true);  // the writer has not been told yet
      test::LogFolder::letTimePass();
      begin();
    }
    meanwhile();
    if (scheme_.compression != Compression::AtOnce) return;
    folder_->compress(rotated, scheme_.keepsTimes);
    // logrotate gives it the time of the log, which is earlier than that of the copy.
    if (scheme_.copies && scheme_.keepsTimes)
      std::filesystem::last_write_time(folder_->path(rotated + ".gz"), written);
  }

 private:
  void begin() {
    const bool linked = scheme_.naming == Naming::Linked;
    const std::string own = linked ? nameAt(-1) : name();
    folder_->write(own, "");
    file_ = std::ofstream{folder_->path(own), scheme_.appends ? std::ios::app : std::ios::out};
    if (linked) folder_->link(name(), own);
    writeBanner();
  }

  void writeBanner() {
    if (scheme_.hasBanner)
      file_ << lines.emplace_back(stem_ + " has started") << '\n' << std::flush;
  }

  /// Of the file that was rotated so many times before the last.
  [[nodiscard]] std::string nameAt(int age) const {
    const int number = rotations_ - age;
    switch (scheme_.naming) {
      case Naming::Falling:
        return fmt::format("{}.log.{}", stem_, age + 1);
      case Naming::Rising:
        return fmt::format("{}.{}.log", stem_, number);
      case Naming::Dated:
        return fmt::format("{}.log.20240301-12{:04}", stem_, number);
      case Naming::DatedWithinName:
        return fmt::format("{}-2024-03-01-{}.log", stem_, number);
      case Naming::InSubfolder:
        return fmt::format("old/{}.log-2024-03-01_{:02}", stem_, number);
      case Naming::Linked:
        break;
    }
    return fmt::format("real/{}-202403{:02}.txt", stem_, number);
  }

  void makeOlder(int age) {
    const std::string before = nameAt(scheme_.naming == Naming::Falling ? age - 1 : age);
    if (age == 1 && scheme_.compression == Compression::Delayed)
      folder_->compress(before, scheme_.keepsTimes);
    const std::string suffix = folder_->has(before) ? "" : ".gz";
    if (age == scheme_.kept) return folder_->remove(before + suffix);
    folder_->rename(before + suffix, nameAt(age) + suffix);
  }

  test::LogFolder* folder_;
  std::string stem_;
  Scheme scheme_;
  std::ofstream file_;
  std::string unfinished_;
  int rotations_ = 0;
};

class Scenario {
 public:
  explicit Scenario(unsigned seed) : random_{seed} {
    const Scheme scheme = randomScheme();
    description_ = fmt::format("naming {}, compression {}, copies {}, keeps times {}, appends {}",
                               fmt::underlying(scheme.naming), fmt::underlying(scheme.compression),
                               scheme.copies, scheme.keepsTimes, scheme.appends);
    losesFiles_ = scheme.kept < mostRotations;
    for (const char* stem : {"app", "app-2", "app-audit"})
      logs_.emplace_back(folder_, stem, scheme);
    // The third is another's log, unless a pattern matches it.
    const std::vector<Strings> ways{{"app.log", "app-2.log"}, {"*.log"}, {"app*"}, {""}};
    const std::size_t way = pick(scheme.naming == Naming::Linked ? 2 : ways.size());
    description_ += ", path " + ways[way].front();
    followed_ = way == 0 ? 2 : 3;
    job_.options = folder_.following(ways[way]);
    job_.open(state_);
    checkpoint();
  }

  void run() {
    INFO(description_);
    try {
      for (int step = 0, rotations = 0; step < 60; ++step) {
        Log& log = logs_[pick(logs_.size())];
        if (pick(3) == 0 && ++rotations < mostRotations) log.rotate([this] { disturbJob(); });
        if (pick(2) == 0) log.write(1 + pick(3), pick(10) == 0 ? 40'000 : pick(60), pick(4) > 0);
        disturbJob();
      }
      readRest();
    } catch (const osprey::Error& error) {
      CHECK_MESSAGE(losesFiles_, std::string{error.what()});
      CHECK(test::contains(error.what(), "may be missing"));
      return;
    }
    for (std::size_t i = 0; i < logs_.size(); ++i) compare(logs_[i], i < followed_);
  }

 private:
  std::size_t pick(std::size_t choices) { return random_() % choices; }

  Scheme randomScheme() {
    Scheme scheme{static_cast<Naming>(pick(6)),
                  static_cast<Compression>(pick(3)),
                  pick(3) == 0,
                  pick(2) == 0,
                  pick(3) > 0,
                  pick(3) == 0,
                  pick(4) == 0 ? 2 : mostRotations};
    scheme.copies &= scheme.naming != Naming::Linked;
    // Nothing could show that a file which looks as it did has been truncated, once the copy is
    // gone.
    if (scheme.copies) scheme.kept = mostRotations;
    return scheme;
  }

  void checkpoint() { saved_ = {state_, job_.records.size()}; }

  void disturbJob() {
    const std::size_t choice = pick(16);
    if (!job_.isOpen()) {
      if (choice < 3) job_.open(state_);
    } else if (choice == 0) {
      job_.drain();
      job_.close();
      checkpoint();
    } else if (choice == 1) {
      job_.close();
      state_ = saved_.first;
      job_.records.resize(saved_.second);
    } else if (choice < 5) {
      checkpoint();
    } else if (choice < 11) {
      for (std::size_t calls = pick(8); calls > 0; --calls) job_.next();
    }
  }

  void readRest() {
    std::size_t lines = 0;
    for (std::size_t i = 0; i < logs_.size(); ++i) {
      logs_[i].write(1, 0, true);
      if (i < followed_) lines += logs_[i].lines.size();
    }
    if (!job_.isOpen()) job_.open(state_);
    const auto giveUp = std::chrono::steady_clock::now() + 20s;
    while (job_.records.size() < lines && std::chrono::steady_clock::now() < giveUp) {
      if (job_.next() == osprey::Poll::Idle) std::this_thread::sleep_for(1ms);
    }
    // A resumed job must find nothing more.
    job_.drain();
    job_.open(state_);
    job_.readUntil(0);
  }

  void compare(const Log& log, bool followed) const {
    const auto brief = [&](const Strings& lines) {
      Strings own;
      for (const std::string& line : lines) {
        if (line.substr(0, line.find(' ')) + ".log" == log.name())
          own.push_back(fmt::format("{}:{}", line.substr(line.find(' ') + 1, 4), line.size()));
      }
      // Of two files that have only a banner, nothing says which is which.
      std::ranges::stable_partition(
          own, [](const std::string& line) { return line.starts_with("has"); });
      return own;
    };
    CAPTURE(log.name());
    CHECK(brief(job_.records) == (followed ? brief(log.lines) : Strings{}));
  }

  std::mt19937 random_;
  test::LogFolder folder_;
  std::vector<Log> logs_;
  std::string description_;
  std::size_t followed_ = 0;
  bool losesFiles_ = false;
  SourceState state_;
  std::pair<SourceState, std::size_t> saved_;
  test::SourceDriver<std::string> job_{{}};
};

TEST_CASE("every line of a rotated log comes once and in order, or the job says what is missing") {
  const char* given = std::getenv("OSPREY_SEED");  // NOLINT(concurrency-mt-unsafe)
  const unsigned first = given == nullptr ? 0 : std::stoi(given);
  for (unsigned seed = first; seed < first + 80; seed += test::stride()) {
    CAPTURE(seed);
    const test::Capture warnings{stderr};
    Scenario{seed}.run();
  }
}

}  // namespace rotation_model_test
