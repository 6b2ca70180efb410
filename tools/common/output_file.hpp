// A file that is written whole or not at all.
#pragma once

#include <filesystem>
#include <string>

namespace wavemma::tools {

class output_file {
 public:
  /// Throws now if the file could not be written later. Leaves nothing on the disk.
  explicit output_file(const std::string& name);

  /// Writes beside the file, then renames. Devices and pipes are written directly.
  void write(const std::string& text) const;

  bool overwrites(const output_file& other) const { return !stream_ && path_ == other.path_; }

 private:
  std::filesystem::path draft() const;
  [[noreturn]] void fail(const std::error_code& cause) const;

  std::string name_;
  std::filesystem::path path_;
  bool stream_ = false;
};

}  // namespace wavemma::tools
