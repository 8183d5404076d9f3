// The tasks of a job that one process runs: a thread for each, started and ended together.
#pragma once

#include <osprey/runtime/engine.hpp>

#include "board.hpp"
#include "pacer.hpp"
#include "task.hpp"

namespace osprey::detail {

/// Where a crew is, and how it reaches the rest of the job. Any thread may call the functions.
struct Site {
  std::size_t host = 0;
  /// The start of the endpoints in the job's private folder. Empty without workers.
  std::string endpoints{};
  std::function<void(News)> tell{};
  std::function<void(std::size_t host, const Credit&)> repay{};
};

/// Any thread may call it, once it has started.
class Crew final : public JobState {
 public:
  /// `job` and `board` must outlive it.
  Crew(const JobSpec& job, Board& board, Site site);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// `states` has an entry for each component of each of its tasks.
  void start(std::vector<Saved> states);
  /// Has each spout pass on a barrier or a completion.
  void pass(const Control& message);
  /// The first call counts.
  void end(Ending ending);
  void credit(const Credit& credit);
  /// Wakes each task from whatever it waits for, so that it unwinds.
  void abandon() noexcept;
  /// For the thread that owns it.
  void join();
  /// The first, with its cause nested in it.
  [[nodiscard]] std::exception_ptr failure() const;

  // For its tasks.
  [[nodiscard]] const JobSpec& spec() const { return *job_; }
  [[nodiscard]] Board& board() const { return *board_; }
  [[nodiscard]] Pacer& pacer() const { return *pacer_; }
  /// The time of day, from a clock that is never set back.
  [[nodiscard]] Timestamp now() const;
  [[nodiscard]] std::optional<Ending> ending() const;
  void tell(News news) const;
  void fail(const TaskContext& where, const std::exception_ptr& cause) noexcept;

  [[nodiscard]] bool stopping() const override { return stopping_; }
  [[nodiscard]] bool failed() const override { return failed_; }
  void stop() override;
  void requestCheckpoint() override { tell({News::Kind::Hurry}); }
  [[nodiscard]] Guarantee guarantee() const override { return job_->settings.checkpoint.asked(); }
  Disk& disk() override { return *job_->disk; }

 private:
  using Address = std::pair<std::size_t, std::size_t>;  // a stage, and one of its tasks

  [[nodiscard]] std::size_t hostOf(Address task) const;
  [[nodiscard]] std::string endpointOf(Address task, bool local) const;
  void makeTask(Address task);
  void connect(std::size_t link, Address from, Address to);
  void interrupt() noexcept;

  const JobSpec* job_;
  Board* board_;
  Site site_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Timestamp startedAt_ = std::chrono::system_clock::now();

  zmq::context_t context_;
  std::map<Address, std::unique_ptr<Task>> tasks_;
  std::vector<SpoutTask*> spouts_;
  std::map<Address, Inbox*> inboxes_;
  std::map<Address, PushSocket> sockets_;   // to each task that one of these sends to
  std::map<Address, std::size_t> senders_;  // how many each task of the job has
  std::size_t channelCount_ = 0;            // of the whole job, which numbers them alike everywhere
  std::map<std::size_t, std::unique_ptr<Channel>> channels_;
  std::list<RemoteFeed> feeds_;
  std::unique_ptr<Pacer> pacer_;

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<std::size_t> running_ = 0;
  mutable std::mutex mutex_;  // guards the next two
  std::optional<Ending> ending_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

/// What tells the launcher of the exception that is being handled.
News newsOfFailure();

}  // namespace osprey::detail
