// A file that is written whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace wavemma::tools {

class output_file {
 public:
  /// Throws now if the file could not be written later. Leaves nothing on the disk.
  explicit output_file(const std::string& name);

  /// Writes beside the file, then renames. Devices and pipes are written directly.
  void write(const std::string& text) const { write_all({{*this, text}}); }

  using content = std::pair<output_file, std::string>;
  /// Replaces no file until every text has been written.
  static void write_all(const std::vector<content>& files);

  /// This file if writing it would replace nothing, or else a new one with `suffix` after its name.
  output_file or_unused(const std::string& suffix) const;

  const std::string& name() const { return name_; }
  bool overwrites(const output_file& other) const { return !stream_ && path_ == other.path_; }

 private:
  std::filesystem::path draft(size_t number) const;
  [[noreturn]] void fail(const std::error_code& cause) const;

  std::string name_;
  std::filesystem::path path_;
  bool stream_ = false;
};

}  // namespace wavemma::tools
