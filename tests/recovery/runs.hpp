// Runs of one job over one checkpoint folder.
#pragma once

#include <filesystem>
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace test {

using Strings = std::vector<std::string>;
using Text = osprey::StreamProducer<std::string>;

/// Gives its words, and then stops the job unless it is to end. A later run may have more of them.
struct Words {
  using Output = std::string;

  Strings words;
  bool ends = false;
  std::size_t state = 0;
  const osprey::TaskContext* task = nullptr;

  static void configure(osprey::Configurer& configurer) { configurer.name("words"); }
  void setup(const osprey::TaskContext& context) { task = &context; }

  osprey::Poll next(osprey::Collector<std::string>& out) {
    for (; state < words.size(); ++state) out.push(words[state]);
    if (ends) return osprey::Poll::Done;
    task->stopJob();
    return osprey::Poll::Idle;
  }
};

inline Strings linesOf(const std::string& text) {
  Strings lines;
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) lines.emplace_back(line.begin(), line.end());
  }
  return sorted(lines);
}

class Runs : public Folder {
 public:
  Runs() {
    config.set("osprey.checkpoint.dir", path("checkpoints")).set("osprey.checkpoint.interval", 1h);
  }

  osprey::RunReport execute(const std::function<void(osprey::Environment&)>& build) const {
    osprey::Environment env{config};
    build(env);
    return env.execute();
  }

  /// Writes to `out`, and gives all that is there, sorted.
  Strings run(Words words, const std::function<Text(const Text&)>& steps) {
    report = execute([&](osprey::Environment& env) {
      steps(env.from(std::move(words))).to(osprey::writeLines(path("out"))).name("out");
    });
    return linesOf(read("out"));
  }

  /// The newest first.
  [[nodiscard]] Strings checkpoints() const {
    Strings names;
    for (const auto& entry : std::filesystem::directory_iterator{path("checkpoints")}) {
      const std::string name = entry.path().filename();
      if (name.starts_with("checkpoint-")) names.push_back("checkpoints/" + name);
    }
    std::ranges::sort(names, std::greater{});
    return names;
  }

  /// What the committed part files in the folder hold.
  [[nodiscard]] Strings parts(const std::string& folder) const {
    std::string text;
    for (const auto& entry : std::filesystem::directory_iterator{path(folder)}) {
      const std::string name = entry.path().filename();
      if (!name.starts_with('.')) text += read((folder + '/') += name);
    }
    return linesOf(text);
  }

  osprey::Config config;
  osprey::RunReport report;
  /// Most of these jobs have something to warn of.
  Capture errors{stderr};
};

/// Each word with how often it has come, as `a1`.
inline Text numbered(const Text& words) {
  return words.groupByKey(std::identity{}).mapWithState(0, [](int& seen, const std::string& word) {
    return word + std::to_string(++seen);
  });
}

}  // namespace test
