#include "drawings.hpp"

namespace wavemma::picture {
namespace {

using std::to_string;

std::string right_aligned(const std::string& text, size_t width) {
  return std::string(width - text.size(), ' ') + text;
}

}  // namespace

std::string to_table(const fragment_map& map) {
  const coord all = map.padded_size();
  const bool padded = all != map.size();
  const auto cell = [](holder h, bool padding) {
    const std::string text = to_string(h.lane) + ':' + to_string(h.element);
    return padding ? '(' + text + ')' : text;
  };
  const std::string corner{map.row_axis(), '\\', map.col_axis()};
  const size_t margin = detail::greater(corner.size(), to_string(all.row - 1).size());
  const size_t width = 1 + cell({map.lanes() - 1, map.elements() - 1}, padded).size();

  std::string text = map.title() + '\n';
  for (const std::string& note : map.notes()) text += note + '\n';
  text += padded ? "A cell is lane:element, in parentheses if it is padding.\n\n"
                 : "A cell is lane:element.\n\n";
  text += right_aligned(corner, margin);
  for (int col = 0; col < all.col; ++col) text += right_aligned(to_string(col), width);
  for (int row = 0; row < all.row; ++row) {
    text += '\n' + right_aligned(to_string(row), margin);
    for (int col = 0; col < all.col; ++col) {
      text += right_aligned(cell(map.owner({row, col}), map.is_padding({row, col})), width);
    }
  }
  return text + '\n';
}

std::string to_csv(const fragment_map& map) {
  std::string text = "lane,element,row,col,is_padding,is_copy,register,bit\n";
  for (int lane = 0; lane < map.lanes(); ++lane) {
    for (int element = 0; element < map.elements(); ++element) {
      const coord at = map.at({lane, element});
      const int bit = element * map.bits();
      for (const int field : {lane, element, at.row, at.col, map.is_padding(at) ? 1 : 0,
                              map.original(lane) != lane ? 1 : 0, bit / 32, bit % 32}) {
        text += to_string(field) + ',';
      }
      text.back() = '\n';
    }
  }
  return text;
}

}  // namespace wavemma::picture
