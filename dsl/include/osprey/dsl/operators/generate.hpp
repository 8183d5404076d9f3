// `generate`: a stream of `f(0)`, `f(1)` and so on, shared among tasks.
#pragma once

#include <osprey/dsl/environment.hpp>
#include <osprey/dsl/operators/spout.hpp>

namespace osprey {
namespace detail {

/// Tasks take small blocks of indices in turn, so that they stay close to each other.
template <class T, class F>
class GenerateSpout {
 public:
  using Output = T;

  GenerateSpout(std::uint64_t count, F function) : count_{count}, function_(std::move(function)) {}

  static void configure(Configurer& configurer) { configurer.splittable(); }

  void setup(const TaskContext& task) {
    block_ = std::clamp<std::uint64_t>(count_ / (task.parallelism() * leastTurns), 1, largestBlock);
    gap_ = block_ * (task.parallelism() - 1);
    next_ = block_ * task.index();
  }

  Poll next(Collector<T>& out) {
    if (next_ >= count_) return Poll::Done;
    const std::uint64_t end = next_ + std::min(block_, count_ - next_);
    for (std::uint64_t i = next_; i < end && !out.stopping(); ++i) {
      out.push(std::invoke(function_, std::as_const(i)));
    }
    next_ = end + std::min(gap_, count_ - end);
    return Poll::More;
  }

 private:
  static constexpr std::uint64_t largestBlock = 1024;
  static constexpr std::uint64_t leastTurns = 16;  // so that a short stream is shared evenly too

  std::uint64_t count_;
  F function_;
  std::uint64_t block_ = 1;
  std::uint64_t gap_ = 0;
  std::uint64_t next_ = 0;
};

}  // namespace detail

template <class F>
auto Environment::generate(std::uint64_t count, F function) {
  if constexpr (!std::is_invocable_v<F&, const std::uint64_t&>) {
    static_assert(detail::never<F>,
                  "osprey: generate needs a callable that makes a record from an index: "
                  "T(std::uint64_t)");
  } else {
    using T = std::remove_cvref_t<std::invoke_result_t<F&, const std::uint64_t&>>;
    if constexpr (detail::checkRecord<T>()) {
      return detail::addSpout(pipeline_, "GenerateProducer",
                              detail::GenerateSpout<T, F>{count, std::move(function)});
    }
  }
}

}  // namespace osprey
