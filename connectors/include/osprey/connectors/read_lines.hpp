// Reads text, a line at a time, from files, globs, folders, pipes and stdin.
#pragma once

#include <osprey/dsl/parts.hpp>

namespace osprey {
namespace detail {

class Listing;

/// Its copies share one listing of the files, so that they agree on who reads what.
class LineSpout {
 public:
  using Output = std::string;

  LineSpout(const std::vector<std::string>& paths, std::size_t maxLineBytes);

  void configure(Configurer& configurer) const;
  void setup(const TaskContext& task);
  Poll next(Collector<std::string>& out);
  [[nodiscard]] int waitOn() const;

 private:
  struct Progress;

  std::shared_ptr<Listing> listing_;
  std::size_t maxLineBytes_;
  std::shared_ptr<Progress> progress_;  // made by `setup`, so each task has its own
};

}  // namespace detail

class LineSource {
 public:
  static constexpr std::size_t defaultMaxLineBytes = std::size_t{64} << 20U;

  /// Throws `UsageError` if there are no paths.
  explicit LineSource(std::vector<std::string> paths);

  /// A longer line fails the job, before it has been read whole.
  [[nodiscard]] LineSource maxLineBytes(std::size_t bytes) const;

  /// For `Environment::from`.
  [[nodiscard]] detail::LineSpout spout() const { return {paths_, maxLineBytes_}; }

 private:
  std::vector<std::string> paths_;
  std::size_t maxLineBytes_ = defaultMaxLineBytes;
};

/// One path or a container of them: each a file, a glob, a folder, or `-` for stdin. Nothing is
/// opened until the job starts.
template <class Paths = std::initializer_list<std::string>>
[[nodiscard]] LineSource readLines(const Paths& paths) {
  if constexpr (std::constructible_from<std::string, const Paths&>) {
    return LineSource{{std::string(paths)}};
  } else {
    return LineSource{std::vector<std::string>(paths.begin(), paths.end())};
  }
}

}  // namespace osprey
