#include "formatting.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <osprey/detail/core/descriptor.hpp>

namespace osprey::cli {
namespace {

using Units = std::initializer_list<std::pair<const char*, double>>;

/// Formats the number in the largest unit that is not larger than it.
std::string scaled(const Json& json, Units units) {
  if (json.is_null()) return "-";
  const double number = json;
  auto [name, size] = *units.begin();
  for (const auto& unit : units) {
    if (std::abs(number) >= unit.second) std::tie(name, size) = unit;
  }
  const double amount = number / size;
  if (std::abs(amount) < 1 && size == 1) return fmt::format("{:.2g}{}", amount, name);
  return fmt::format(
      "{}{}", std::abs(amount) < 100 ? std::round(amount * 10) / 10 : std::round(amount), name);
}

}  // namespace

std::string count(const Json& number) {
  return scaled(number, {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}});
}

std::string bytes(const Json& size) {
  return scaled(size, {{"B", 1}, {"KB", 1U << 10U}, {"MB", 1U << 20U}, {"GB", 1U << 30U}});
}

std::string duration(const Json& seconds) {
  return scaled(seconds, {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}});
}

std::string percent(const Json& share) {
  return share.is_null() ? "-" : fmt::format("{:.0f}%", 100 * share.get<double>());
}

std::string printable(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "-" : jsonText(value);
  const auto& text = value.get_ref<const std::string&>();
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    // The controls from U+0080 to U+009F take two bytes.
    const bool wide = byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (wide) byte = text[++at];
    shown += byte == '\n'                         ? "\\n"
             : wide || byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte)
                                                  : std::string{text[at]};
  }
  return shown;
}

Column column(std::string title, const char* field, std::string (*show)(const Json&)) {
  return {std::move(title), [=](const Json& row) { return show(row.value(field, Json{})); },
          show != printable};
}

std::string table(const std::vector<Column>& columns, const Json& rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (const Column& each : columns) {
    std::vector<std::string> cells{each.title};
    for (const Json& row : rows) cells.push_back(each.cell(row));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line] += each.numeric ? fmt::format("{:>{}}  ", cells[line], width)
                                  : fmt::format("{:<{}}  ", cells[line], width);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

void print(std::string_view text) {
  const std::error_code error = detail::writeAll(STDOUT_FILENO, text);
  if (error == std::errc::broken_pipe) throw BrokenPipe{};
  if (error) throw Error{"cannot write to stdout: " + error.message()};
}

std::string jsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace osprey::cli
