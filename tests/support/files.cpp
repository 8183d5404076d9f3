#include "files.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace test {

Folder::Folder() : root_{std::filesystem::temp_directory_path() / "osprey-XXXXXX"} {
  REQUIRE(mkdtemp(root_.data()) != nullptr);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) {  // NOLINT(*-const)
  const std::filesystem::path file = path(name);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << content;
  return file;
}

void Folder::append(const std::string& name, std::string_view content) const {
  std::ofstream{path(name), std::ios::binary | std::ios::app} << content;
}

std::string Folder::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream{path(name)}.rdbuf();
  return content.str();
}

Capture::Capture(std::FILE* stream) : stream_{stream}, saved_{dup(fileno(stream))} {
  static_cast<void>(std::fflush(stream));
  const int file = creat(folder_.path("captured").c_str(), S_IRUSR | S_IWUSR);
  dup2(file, fileno(stream));
  close(file);
}

Capture::~Capture() {
  release();
  close(saved_);
}

void Capture::release() {
  static_cast<void>(std::fflush(stream_));
  dup2(saved_, fileno(stream_));
}

std::string Capture::text() {
  release();
  return folder_.read("captured");
}

}  // namespace test
