// `generate`: a stream of `f(0)`, `f(1)` and so on, shared among tasks.
#pragma once

#include <osprey/detail/dsl/operators/spout.hpp>
#include <osprey/detail/dsl/state/block_queue.hpp>
#include <osprey/dsl/environment.hpp>

namespace osprey {
namespace detail {

/// The indices that one task has still to generate, in blocks of `blockSize`.
struct RemainingIndices {
  std::uint64_t count = 0;
  std::uint64_t blockSize = 1;
  BlockQueue blocks;
  /// For each block that a stop has interrupted, the next index to generate.
  std::map<std::uint64_t, std::uint64_t> begun;
};
OSPREY_FIELDS(RemainingIndices, count, blockSize, blocks, begun);

// These are compiled once in generate.cpp, and not in each program.
extern template void encode(const RemainingIndices&, Writer&);
extern template RemainingIndices decode<RemainingIndices>(Reader&);

/// Divides the remaining indices among `tasks` tasks. `saved` is empty for a new job. Throws
/// `Error` if it was saved with another `count`.
std::vector<RemainingIndices> redistributeIndices(std::vector<RemainingIndices> saved,
                                                  std::uint64_t count, std::size_t tasks);

template <class T, class F>
class GenerateSpout {
 public:
  using Output = T;
  RemainingIndices state;

  GenerateSpout(std::uint64_t count, F function) : count_{count}, function_(std::move(function)) {}

  void configure(Configurer& configurer) const {
    constexpr std::uint64_t neverReached = std::uint64_t{1} << 60U;
    configurer.splittable();
    if (count_ < neverReached) configurer.bounded();
  }

  std::vector<RemainingIndices> shareOut(std::vector<RemainingIndices> saved,
                                         const TaskContext& job) const {
    return redistributeIndices(std::move(saved), count_, job.parallelism());
  }

  Poll next(Collector<T>& out) {
    if (state.blocks.empty()) return Poll::Done;
    const std::uint64_t block = state.blocks.front();
    std::uint64_t i = block * state.blockSize;
    const std::uint64_t end = i + std::min(state.blockSize, count_ - i);
    if (const auto begun = state.begun.extract(block)) i = begun.mapped();
    while (i < end && !out.stopping()) {
      i = Access::outlet(out).template fill<T>(i, end, std::span<const Timestamp>{},
                                               [this](T* slot, const std::uint64_t at) {
                                                 return makeAt(slot, std::invoke(function_, at));
                                               });
    }
    if (i < end) {
      state.begun[block] = i;
    } else {
      state.blocks.pop();
    }
    return Poll::More;
  }

 private:
  std::uint64_t count_;
  F function_;
};

}  // namespace detail

template <class F>
auto Environment::generate(std::uint64_t count, F function, detail::SourceLine line) {
  if constexpr (!std::is_invocable_v<F&, const std::uint64_t&>) {
    static_assert(detail::never<F>,
                  "osprey: generate needs a callable that makes a record from an index: "
                  "T(std::uint64_t)");
  } else {
    using T = std::remove_cvref_t<std::invoke_result_t<F&, const std::uint64_t&>>;
    if constexpr (detail::checkRecord<T>()) {
      return detail::addSpout(detail::Port{pipeline_}.at(line), "GenerateProducer",
                              detail::GenerateSpout<T, F>{count, std::move(function)});
    }
  }
}

}  // namespace osprey
