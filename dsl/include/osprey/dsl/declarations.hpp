// What a program or a part declares beside its streams: metrics, and properties that can change.
#pragma once

#include <osprey/runtime/metrics.hpp>
#include <osprey/runtime/property.hpp>

namespace osprey::detail {

struct Pipeline;

/// `Environment` and `Configurer` have these calls. One name gives one metric or property, however
/// often it is asked for. They throw `Error` if it is wrong, or the job has started.
class Declarations {
 public:
  [[nodiscard]] Counter counter(std::string name, std::string help = {}) const;
  [[nodiscard]] Gauge gauge(std::string name, std::string help = {}) const;
  /// A bucket counts the values up to its bound. The bounds must rise.
  [[nodiscard]] Histogram histogram(std::string name, std::vector<double> bounds,
                                    std::string help = {}) const;

  /// It starts as `config().get(key, fallback)`. `check` throws to refuse a value.
  template <class T>
  [[nodiscard]] Property<PropertyOf<T>> property(
      std::string key, T fallback, std::function<void(const PropertyOf<T>&)> check = {}) const {
    return Property<PropertyOf<T>>{
        declare(makeSlot<PropertyOf<T>>(std::move(key), std::move(fallback), std::move(check)))};
  }

 protected:
  explicit Declarations(Pipeline& pipeline) : owner_{&pipeline} {}

 private:
  [[nodiscard]] Pipeline& open() const;
  [[nodiscard]] std::shared_ptr<PropertySlot> declare(std::shared_ptr<PropertySlot> slot) const;

  Pipeline* owner_;
};

}  // namespace osprey::detail
