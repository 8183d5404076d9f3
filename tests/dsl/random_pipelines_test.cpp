// Builds random graphs of operators, and works out beside each stream, in a plain loop, what it
// must hold.
#include <map>
#include <osprey/osprey.hpp>
#include <random>

#include "support/checks.hpp"

namespace random_pipelines_test {

using Number = std::uint64_t;
using Numbers = std::vector<Number>;
using Stream = osprey::StreamProducer<Number>;

struct Modelled {
  Stream stream;
  Numbers expected;
  /// Whether one task gives the records, in the expected order.
  bool ordered = false;
};

constexpr Number scramble(Number number) { return (number * 0x9E3779B97F4A7C15U) >> 20U; }
constexpr Number pack(Number key, Number value) { return scramble(key) ^ value; }
constexpr auto packed = [](const auto& result) { return pack(result.key, result.value); };

struct KeyOf {
  Number keys;
  Number operator()(Number number) const { return number % keys; }
};

class RandomPipeline {
 public:
  explicit RandomPipeline(unsigned seed) : random_{seed} {
    env_.config()
        .set("osprey.parallelism", pick({1, 2, 3, 5}))
        .set("osprey.batch.size", pick({1, 2, 7, 64, 1024}))
        .set("osprey.batch.delay", 1us * pick({10, 1000, 1'000'000}))
        .set("osprey.queue.batches", pick({1, 2, 32}))
        .set("osprey.chaining", below(3) > 0)
        .set("osprey.preaggregation", below(3) > 0);
    for (Number i = 1 + below(2); i > 0; --i) streams_.push_back(source());
    for (Number i = 1 + below(8); i > 0; --i) streams_.push_back(step(earlier()));
  }

  void check() {
    std::vector<osprey::Collected<Number>> results;
    for (const Modelled& each : streams_) results.push_back(each.stream.collect());
    INFO(env_.explain());
    env_.execute();
    for (std::size_t i = 0; i < results.size(); ++i) {
      CAPTURE(i);
      if (streams_[i].ordered) {
        REQUIRE(results[i].get() == streams_[i].expected);
      } else {
        REQUIRE(test::sorted(results[i].get()) == test::sorted(streams_[i].expected));
      }
    }
  }

 private:
  Number below(Number limit) { return random_() % limit; }
  Number pick(const Numbers& choices) { return choices[below(choices.size())]; }
  std::int64_t tasks() { return static_cast<std::int64_t>(1 + below(4)); }
  Modelled earlier() { return below(3) == 0 ? streams_[below(streams_.size())] : streams_.back(); }

  Modelled source() {
    Numbers numbers(pick({0, 1, 50, 700}));
    for (Number i = 0; i < numbers.size(); ++i) numbers[i] = scramble(i);
    if (below(2) == 0) return {env_.from(numbers), numbers, true};
    return {env_.generate(numbers.size(), scramble), numbers};
  }

  Modelled step(const Modelled& in) {
    switch (in.expected.size() > 3000 ? 0 : below(4)) {
      case 0:
        return aggregated(in);
      case 1:
        return stateless(in);
      case 2:
        return routed(in);
      default:
        return stateful(in);
    }
  }

  Modelled stateless(const Modelled& in) {
    Numbers out;
    if (below(2) == 0) {
      const auto keep = [](Number number) { return number % 3 != 0; };
      std::ranges::copy_if(in.expected, std::back_inserter(out), keep);
      return {in.stream.filter(keep), out, in.ordered};
    }
    const auto repeat = [](Number number) { return Numbers(number % 4, scramble(number)); };
    for (const Number number : in.expected)
      std::ranges::copy(repeat(number), std::back_inserter(out));
    return {in.stream.flatMap(repeat), out, in.ordered};
  }

  Modelled routed(const Modelled& in) {
    const auto through = [](const Stream& stream) { return stream.map(std::identity{}); };
    Numbers out = in.expected;
    switch (below(5)) {
      case 0:
        return {through(in.stream.shuffle()), out};
      case 1:
        return {through(in.stream.global()), out, in.ordered};
      case 2:
        return {through(in.stream).parallelism(tasks()), out};
      case 3:
        std::ranges::copy(in.expected, std::back_inserter(out));
        return {through(in.stream.broadcast()).parallelism(2), out};
      default:
        const Modelled other = earlier();
        std::ranges::copy(other.expected, std::back_inserter(out));
        return {in.stream.merge(other.stream), out};
    }
  }

  /// May put a step of another parallelism between the grouping and what needs the key.
  osprey::KeyedStreamProducer<Number, Number> keyed(const Modelled& in, KeyOf key) {
    const auto grouped = in.stream.groupByKey(key);
    return below(2) == 0 ? grouped : grouped.peek([](Number) {}).parallelism(tasks());
  }

  /// From one sender the state depends on the order of a key's records, which must be kept.
  Modelled stateful(const Modelled& in) {
    const KeyOf key{pick({1, 3, 40})};
    const auto next = [key, ordered = in.ordered](Number& state, Number number) {
      state = ordered ? scramble(state + number) : state + 1;
      return pack(key(number), state);
    };
    std::map<Number, Number> states;
    Numbers out;
    for (const Number number : in.expected) out.push_back(next(states[key(number)], number));
    const Stream stream = keyed(in, key).mapWithState(Number{0}, next);
    return {below(2) == 0 ? stream : stream.parallelism(tasks()), out};
  }

  Modelled aggregated(const Modelled& in) {
    const Number kind = below(4);
    const KeyOf key{kind == 3 ? 1 : pick({1, 3, 40})};
    std::map<Number, Number> totals;
    for (const Number number : in.expected) totals[key(number)] += kind == 0 ? 1 : number;
    Numbers out;
    for (const auto& [group, total] : totals) out.push_back(pack(group, total));
    if (kind == 0) return {keyed(in, key).count().map(packed), out};
    if (kind == 1)
      return {keyed(in, key).reduce(std::plus{}).parallelism(tasks()).map(packed), out};
    if (kind == 2) return {keyed(in, key).aggregate(osprey::sum()).map(packed), out};
    return {in.stream.reduceAll(std::plus{}).map(&osprey::KeyValue<osprey::Unit, Number>::value),
            out, true};
  }

  std::mt19937_64 random_;
  osprey::Environment env_;
  std::vector<Modelled> streams_;
};

TEST_CASE("random pipelines give what a plain loop gives") {
  for (unsigned seed = 1; seed <= 400; seed += test::stride()) {
    CAPTURE(seed);
    RandomPipeline{seed}.check();
  }
}

}  // namespace random_pipelines_test
