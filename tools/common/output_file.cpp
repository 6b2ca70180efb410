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
    save(draft(), "", std::ios::trunc);
    fs::remove(draft());
  } catch (const std::system_error& error) {
    fail(error.code());
  }
}

void output_file::write(const std::string& text) const {
  try {
    if (stream_) {
      save(path_, text, std::ios::app);
      return;
    }
    save(draft(), text, std::ios::trunc);
    if (fs::exists(path_)) fs::permissions(draft(), fs::status(path_).permissions());
    fs::rename(draft(), path_);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    if (!stream_) fs::remove(draft(), ignored);
    fail(error.code());
  }
}

fs::path output_file::draft() const {
  return path_.parent_path() / (".wavemma-draft-" + std::to_string(getpid()));
}

void output_file::fail(const std::error_code& cause) const {
  throw std::runtime_error("cannot write '" + name_ + "': " + cause.message());
}

}  // namespace wavemma::tools
