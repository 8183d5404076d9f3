// Prints `user cmd calls denied` for an HDFS audit log, and counts other lines on stderr.
//
//   audit_report [FILE...]
#include <iostream>
#include <osprey/osprey.hpp>

#include "hdfs_audit.hpp"

namespace {

using hdfs::Access;

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/hdfs-audit.log"};

  const auto [accesses, others] = env.from(osprey::readLines(paths).anyBytes())
                                      .name("read")
                                      .filter(hdfs::hasText)
                                      .tryMap(hdfs::parseAccess);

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
