#include "plugins/saved_measures.hpp"

#include <fmt/format.h>

#include <map>
#include <osprey/detail/dsl/records/form.hpp>

#include "measures.hpp"

namespace osprey::detail::builtin {

std::optional<SavedMeasures> savedMeasuresOf(std::string_view settings) {
  // The settings end with the measures, as in `by [shop], count(), sum(Price (net))`.
  std::map<std::size_t, Measure::Function> starts;
  for (std::size_t function = 0; function < functionWords.size(); ++function) {
    const std::string mark = fmt::format(", {}(", functionWords[function]);
    for (std::size_t at = settings.find(mark, settings.find("by [")); at != std::string_view::npos;
         at = settings.find(mark, at + 1)) {
      starts[at] = static_cast<Measure::Function>(function);
    }
  }
  if (starts.empty()) return std::nullopt;
  std::vector<Measure> all;
  for (const auto& [start, function] : starts) {
    const auto next = starts.upper_bound(start);
    const std::size_t end = next == starts.end() ? settings.size() : next->first;
    const std::string name{settings.substr(start + 2, end - start - 2)};
    all.push_back({function, name, name});
  }
  const auto measures = std::make_shared<Measures>("", all, ValueFormat{});
  return SavedMeasures{toText(formOf<Measures::Accumulator>()),
                       [measures, count = all.size()](Reader& reader) {
                         auto accumulator = reader.read<Measures::Accumulator>();
                         accumulator.resize(count);  // the rest has the key's spelling
                         return measures->result(accumulator);
                       }};
}

}  // namespace osprey::detail::builtin
