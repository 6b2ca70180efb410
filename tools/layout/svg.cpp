// All text here is our own or a checked target name, so none needs escaping.
#include <algorithm>
#include <array>
#include <set>

#include "drawings.hpp"

namespace wavemma::picture {
namespace {

using std::to_string;

constexpr int margin = 16;
constexpr int cell_width = 42;
constexpr int cell_height = 24;
constexpr int line_height = 18;
/// Where the cells start, after the rows' numbers.
constexpr int left = margin + 44;
/// The keys below the matrix wrap after this many cells.
constexpr int key_cells = 16;
constexpr int most_elements_listed = 4 * key_cells;
constexpr auto padding_colour = "#f0f0f0";

constexpr auto style = R"(<style>
text{font:12px Helvetica,Arial,sans-serif;fill:#1a1a1a}
.title{font-size:16px;font-weight:bold}
.heading{font-weight:bold}
.cell,.axis,.faint{text-anchor:middle}
.axis{font-size:10px;fill:#555}
.faint{fill:#999}
tspan{font-size:9px}
</style>
)";

struct box {
  int x = 0;
  int y = 0;
  int width = cell_width;
  int height = cell_height;
};

std::string attribute(const std::string& name, const std::string& value) {
  return ' ' + name + "=\"" + value + '"';
}
std::string attribute(const std::string& name, int value) {
  return attribute(name, to_string(value));
}

/// A colour for each lane. Lanes form a grid over the matrix: its short side, which has at most
/// four places, picks the hue, and its long side the shade.
std::vector<std::string> lane_colours(const fragment_map& map) {
  constexpr std::array<std::array<int, 3>, 4> hues{
      {{86, 170, 233}, {240, 165, 40}, {60, 185, 145}, {214, 135, 180}}};
  std::set<int> rows;
  std::set<int> cols;
  for (int lane = 0; lane < map.lanes(); ++lane) {
    rows.insert(map.at({lane, 0}).row);
    cols.insert(map.at({lane, 0}).col);
  }
  std::vector<std::string> colours;
  for (int lane = 0; lane < map.lanes(); ++lane) {
    const coord start = map.at({lane, 0});
    const auto row = std::distance(rows.begin(), rows.find(start.row));
    const auto col = std::distance(cols.begin(), cols.find(start.col));
    const bool by_row = rows.size() < cols.size();
    const auto shades = static_cast<int>(std::max(rows.size(), cols.size()));
    const auto percent = 25 + 70 * (by_row ? col : row) / shades;
    std::string colour = "rgb(";
    for (const int full : hues.at((by_row ? row : col) % hues.size())) {
      colour += to_string(255 - (255 - full) * percent / 100) + ',';
    }
    colour.back() = ')';
    colours.push_back(colour);
  }
  return colours;
}

/// Draws its parts one below the other.
class page {
 public:
  explicit page(const fragment_map& map) : map_(&map), colours_(lane_colours(map)) {}

  void add_caption() {
    line(map_->title(), "title");
    y_ += 4;
    for (const std::string& note : map_->notes()) line(note, "note");
  }

  void add_matrix() {
    heading("The matrix. A cell has its lane, and in small type its element. Lane 0 is outlined.");
    const coord all = map_->padded_size();
    text(left + all.col * cell_width / 2, y_ + 10, {map_->col_axis()}, "heading cell");
    y_ += 30;
    text(margin + 4, y_ + all.row * cell_height / 2 + 4, {map_->row_axis()}, "heading cell");
    for (int col = 0; col < all.col; ++col) {
      text(place({0, col}).x + cell_width / 2, y_ - 5, to_string(col), "axis");
    }
    for (int row = 0; row < all.row; ++row) {
      text(left - 13, place({row, 0}).y + 16, to_string(row), "axis");
      for (int col = 0; col < all.col; ++col) add_block({row, col});
    }
    for (int row = 0; row < all.row; ++row) {
      for (int col = 0; col < all.col; ++col) {
        const holder h = map_->owner({row, col});
        label(place({row, col}),
              to_string(h.lane) + R"(<tspan dx="2" dy="3">)" + to_string(h.element) + "</tspan>",
              map_->is_padding({row, col}));
      }
    }
    y_ += all.row * cell_height;
  }

  void add_wave() {
    const int last = map_->lanes() - 1;
    heading(map_->original(last) == last ? "The wave's lanes, in their colours."
                                         : "The wave's lanes. Copies have their owner's colour.");
    for (int lane = 0; lane < map_->lanes(); ++lane) {
      const box cell = place({lane / key_cells, lane % key_cells});
      block(cell, colours_.at(lane), map_->original(lane) == 0);
      label(cell, to_string(lane), false);
    }
    y_ += map_->lanes() / key_cells * cell_height;
  }

  void add_registers() {
    const int count = std::min(map_->elements(), most_elements_listed);
    heading("Lane 0's " + (count < map_->elements() ? "first " + to_string(count) + ' ' : "") +
            "elements, with the row and column of each.");
    for (int i = 0; i < count; ++i) {
      if (i % key_cells == 0) y_ += (i == 0 ? 0 : cell_height) + 14;
      const box cell = place({0, i % key_cells});
      const coord at = map_->at({0, i});
      text(cell.x + cell_width / 2, y_ - 3,
           map_->bits() < 8 ? to_string(i) : "x[" + to_string(i) + ']', "axis");
      block(cell, map_->is_padding(at) ? padding_colour : colours_.front(), true);
      label(cell, to_string(at.row) + ',' + to_string(at.col), map_->is_padding(at));
    }
    y_ += cell_height;
  }

  [[nodiscard]] std::string document() const {
    const int width = right_ + margin;
    const int height = y_ + margin;
    return "<svg" + attribute("xmlns", "http://www.w3.org/2000/svg") + attribute("width", width) +
           attribute("height", height) +
           attribute("viewBox", "0 0 " + to_string(width) + ' ' + to_string(height)) +
           ">\n<title>" + map_->title() + "</title>\n" + style +
           R"(<rect width="100%" height="100%" fill="#fff"/>)" + '\n' + body_ + "</svg>\n";
  }

 private:
  [[nodiscard]] box place(coord c) const {
    return {left + c.col * cell_width, y_ + c.row * cell_height};
  }

  /// Whether two cells belong in one block: they are one lane's, and both padding or neither.
  [[nodiscard]] bool joins(coord a, coord b) const {
    const coord all = map_->padded_size();
    return b.row >= 0 && b.col >= 0 && b.row < all.row && b.col < all.col &&
           map_->owner(a).lane == map_->owner(b).lane && map_->is_padding(a) == map_->is_padding(b);
  }

  /// Draws the block whose top left cell is `first`, if there is one.
  void add_block(coord first) {
    if (joins(first, first + coord{-1, 0}) || joins(first, first + coord{0, -1})) return;
    coord span{1, 1};
    while (joins(first, first + coord{span.row, 0})) ++span.row;
    while (joins(first, first + coord{0, span.col})) ++span.col;
    const int lane = map_->owner(first).lane;
    block({place(first).x, place(first).y, span.col * cell_width, span.row * cell_height},
          map_->is_padding(first) ? padding_colour : colours_.at(lane), lane == 0);
  }

  void block(box b, const std::string& colour, bool outlined) {
    body_ += "<rect" + attribute("x", b.x + 1) + attribute("y", b.y + 1) +
             attribute("width", b.width - 2) + attribute("height", b.height - 2) +
             attribute("rx", 4) + attribute("fill", colour) +
             (outlined ? attribute("stroke", "#1a1a1a") + attribute("stroke-width", "1.5") : "") +
             "/>\n";
    right_ = std::max(right_, b.x + b.width);
  }

  void text(int x, int y, const std::string& words, const std::string& kind) {
    body_ += "<text" + attribute("x", x) + attribute("y", y) + attribute("class", kind) + '>' +
             words + "</text>\n";
  }

  void label(box cell, const std::string& words, bool faint) {
    text(cell.x + cell_width / 2, cell.y + 16, words, faint ? "faint" : "cell");
  }

  void line(const std::string& words, const std::string& kind) {
    constexpr int letter_width = 7;  // Enough for the widest of the usual fonts.
    text(margin, y_ + 13, words, kind);
    y_ += line_height;
    right_ = std::max(right_, margin + letter_width * static_cast<int>(words.size()));
  }

  void heading(const std::string& words) {
    y_ += 14;
    line(words, "heading");
    y_ += 4;
  }

  const fragment_map* map_;
  std::vector<std::string> colours_;
  std::string body_;
  int y_ = margin;
  int right_ = 0;
};

}  // namespace

std::string to_svg(const fragment_map& map) {
  page drawing(map);
  drawing.add_caption();
  drawing.add_matrix();
  drawing.add_wave();
  drawing.add_registers();
  return drawing.document();
}

}  // namespace wavemma::picture
