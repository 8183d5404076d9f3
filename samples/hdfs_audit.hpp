// Reads a line of an HDFS audit log, such as
//
//   2026-03-14 09:30:20,936 INFO ... allowed=false ugi=ada@EXAMPLE.COM (auth:KERBEROS)
//   ip=/192.0.2.7 cmd=open src=/finance/payroll.csv dst=null ...
#pragma once

#include <stdexcept>
#include <string>

namespace hdfs {

struct Access {
  std::string user;
  std::string command;
  bool denied = false;
};

inline bool hasText(const std::string& line) {
  return line.find_first_not_of(" \t") != std::string::npos;
}

/// What follows the first `label` in the line, up to any of the characters in `ends`.
inline std::string field(std::string_view line, std::string_view label,
                         std::string_view ends = " \t") {
  const std::size_t start = line.find(label);
  const std::string_view rest =
      start == std::string_view::npos ? "" : line.substr(start + label.size());
  std::string value{rest.substr(0, rest.find_first_of(ends))};
  if (value.empty()) throw std::invalid_argument{"no " + std::string{label} + " field"};
  return value;
}

inline Access parseAccess(std::string_view line) {
  const std::string allowed = field(line, "allowed=");
  if (allowed != "true" && allowed != "false") {
    throw std::invalid_argument{"allowed= is neither true nor false"};
  }
  return {field(line, "ugi=", " \t/@"), field(line, "cmd="), allowed == "false"};
}

}  // namespace hdfs
