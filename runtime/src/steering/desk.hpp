// Where all that a job's supervising thread must see to is left for it.
#pragma once

#include <future>
#include <list>
#include <osprey/runtime/event.hpp>

#include "tasks/messages.hpp"

namespace osprey::detail {

class Crew;

/// It lasts through restarts, so a request does too. Any thread may call it.
class Desk {
 public:
  /// The savepoint's path, or else why there is none.
  struct Answer {
    std::string path{};
    std::string failure{};
  };

  struct Request {
    std::string path;
    std::promise<Answer> answer;
  };

  void post(News news);
  /// Waits until there is anything new on the desk.
  std::vector<News> take(std::optional<Duration> timeout);

  /// The first call counts. It reaches the crew of this process before it returns.
  void end(Ending ending);
  [[nodiscard]] std::optional<Ending> ending() const;
  /// Whether there was a drain to turn into a suspension.
  bool suspendInstead();
  /// The crew of this process, or null.
  void attach(Crew* crew);

  std::future<Answer> askForSavepoint(std::string path);
  [[nodiscard]] std::size_t requests() const;
  /// The oldest.
  Request takeRequest();

  /// The job has ended: refuses the requests that are left, and those to come.
  void close();

 private:
  void refuseRequests();

  Event changed_;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<News> news_;
  std::optional<Ending> ending_;
  Crew* crew_ = nullptr;
  std::list<Request> requests_;
  bool closed_ = false;
};

}  // namespace osprey::detail
