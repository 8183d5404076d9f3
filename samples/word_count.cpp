// Prints `word count` for each word in some text.
//
//   word_count [FILE...] [-D stop_words=FILE]
#include <osprey/osprey.hpp>
#include <unordered_set>

namespace {

/// A word is a run of ASCII letters, digits and non-ASCII bytes. ASCII letters become lower case.
void splitWords(const std::string& line, osprey::Collector<std::string>& out) {
  std::string word;
  for (const unsigned char byte : line) {
    if (std::isalnum(byte) != 0 || byte > 127) {
      word += static_cast<char>(std::tolower(byte));
    } else if (!word.empty()) {
      out.push(std::exchange(word, {}));
    }
  }
  if (!word.empty()) out.push(std::move(word));
}

/// A small job of its own, which ends before the main one starts.
std::unordered_set<std::string> readWords(const std::string& path) {
  if (path.empty()) return {};
  osprey::Environment env;
  const auto words = env.from(osprey::readLines(path).anyBytes())
                         .name("stop_words")
                         .flatMap<std::string>(splitWords)
                         .collect();
  env.execute();
  return {words.get().begin(), words.get().end()};
}

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/osprey.txt"};
  const auto stopWords = readWords(env.config().get("stop_words", ""));

  env.from(osprey::readLines(paths).anyBytes())
      .name("read")
      .flatMap<std::string>(splitWords)
      .filter([stopWords](const std::string& word) { return !stopWords.contains(word); })
      .groupByKey(std::identity{})
      .count()
      .print();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
