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

/// A bolt. Before it takes a word, it reads the stop words with a small job of its own.
struct DropStopWords {
  std::string path;
  std::unordered_set<std::string> stopWords{};

  void setup(osprey::TaskContext& /*task*/) {
    osprey::Environment env;
    env.from(osprey::readLines(path))
        .name("stop_words")
        .flatMap<std::string>(splitWords)
        .forEach([this](const std::string& word) { stopWords.insert(word); });
    env.execute();
  }

  void process(std::string word, osprey::Collector<std::string>& out) const {
    if (!stopWords.contains(word)) out.push(std::move(word));
  }
};

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/osprey.txt"};

  auto words = env.from(osprey::readLines(paths)).name("read").flatMap<std::string>(splitWords);
  if (const std::string path = env.config().get("stop_words", ""); !path.empty()) {
    words = words.transform<std::string>(DropStopWords{path}).name("drop");
  }
  words.groupByKey(std::identity{}).count().print();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
