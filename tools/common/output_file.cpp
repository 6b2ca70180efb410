#include "output_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>

namespace wavemma::tools {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_error(int code) { throw std::system_error(code, std::generic_category()); }

void save(const fs::path& path, const std::string& text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  file << text;
  file.close();
  if (!file) throw_error(errno);
}

}  // namespace

output_file::output_file(const std::string& name) : name_(name), path_(name) {
  try {
    if (name.empty()) throw_error(ENOENT);
    if (fs::is_directory(path_) || !path_.has_filename()) throw_error(EISDIR);
    if (fs::exists(path_)) {
      if (access(path_.c_str(), W_OK) != 0) throw_error(errno);
      // Renaming over redirected standard output would lose all else that was written there.
      std::error_code no_stdout;
      stream_ = !fs::is_regular_file(path_) || fs::equivalent(path_, "/dev/stdout", no_stdout);
    }
    if (stream_) return;
    path_ = fs::weakly_canonical(fs::absolute(path_));  // Writes through a symbolic link.
    save(draft(0), "", std::ios::trunc);
    fs::remove(draft(0));
  } catch (const std::system_error& error) {
    fail(error.code());
  }
}

void output_file::write_all(const std::vector<content>& files) {
  const auto for_each = [&](bool streams, const auto& step) {
    for (size_t i = 0; i < files.size(); ++i) {
      const auto& [file, text] = files[i];
      try {
        if (file.stream_ == streams) step(file.path_, file.draft(i), text);
      } catch (const std::system_error& error) {
        std::error_code ignored;
        for (size_t j = 0; j < files.size(); ++j) {
          if (!files[j].first.stream_) fs::remove(files[j].first.draft(j), ignored);
        }
        file.fail(error.code());
      }
    }
  };
  for_each(false, [](const fs::path& path, const fs::path& draft, const std::string& text) {
    save(draft, text, std::ios::trunc);
    if (fs::is_directory(path)) throw_error(EISDIR);
    if (fs::exists(path)) fs::permissions(draft, fs::status(path).permissions());
  });
  for_each(true, [](const fs::path& path, const fs::path& /*draft*/, const std::string& text) {
    save(path, text, std::ios::app);
  });
  for_each(false, [](const fs::path& path, const fs::path& draft, const std::string& /*text*/) {
    fs::rename(draft, path);
  });
}

output_file output_file::or_unused(const std::string& suffix) const {
  if (stream_ || !fs::exists(path_)) return *this;
  std::string unused = name_ + suffix;
  for (int number = 2; fs::exists(unused); ++number) {
    unused = name_ + suffix + std::to_string(number);
  }
  return output_file(unused);
}

fs::path output_file::draft(size_t number) const {
  return path_.parent_path() /
         (".wavemma-draft-" + std::to_string(getpid()) + '-' + std::to_string(number));
}

void output_file::fail(const std::error_code& cause) const {
  throw std::runtime_error("cannot write '" + name_ + "': " + cause.message());
}

}  // namespace wavemma::tools
