// Prints `user cmd calls denied` for an HDFS audit log, and counts other lines on stderr.
//
//   audit_report [FILE...]
#include <iostream>
#include <osprey/osprey.hpp>

namespace {

struct Access {
  std::string user;
  std::string command;
  bool denied = false;
};

/// What follows the first `label` in the line, up to any of the characters in `ends`.
std::string field(std::string_view line, std::string_view label, std::string_view ends = " \t") {
  const std::size_t start = line.find(label);
  const std::string_view rest =
      start == std::string_view::npos ? "" : line.substr(start + label.size());
  std::string value{rest.substr(0, rest.find_first_of(ends))};
  if (value.empty()) throw std::invalid_argument{"no " + std::string{label} + " field"};
  return value;
}

/// Reads a line such as `... allowed=true ugi=ada@EXAMPLE.COM (auth:KERBEROS) ip=... cmd=open ...`.
Access parse(std::string_view line) {
  const std::string allowed = field(line, "allowed=");
  if (allowed != "true" && allowed != "false") {
    throw std::invalid_argument{"allowed= is neither true nor false"};
  }
  return {field(line, "ugi=", " \t/@"), field(line, "cmd="), allowed == "false"};
}

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/hdfs-audit.log"};

  const auto [accesses, others] = env.from(osprey::readLines(paths))
                                      .name("read")
                                      .filter([](const std::string& line) {
                                        return line.find_first_not_of(" \t") != std::string::npos;
                                      })
                                      .tryMap(parse);

  accesses.groupByKey(&Access::user, &Access::command)
      .aggregate(osprey::count(), osprey::sum(&Access::denied))
      .print();

  others.groupByKey(&osprey::Failure<std::string>::message)
      .count()
      .forEach([](const auto& skipped) {
        std::cerr << "skipped " << skipped.value << (skipped.value == 1 ? " line: " : " lines: ")
                  << skipped.key << '\n';
      });
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
