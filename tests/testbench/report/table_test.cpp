// One table, in each of its three forms.
#include "testbench/report/table.hpp"

#include <gmock/gmock.h>

namespace npusim {
namespace {

using ::testing::HasSubstr;

// Its second row passes over a column, and names a new one.
Table ragged_table() {
  Table table("Times", "One use.");
  table.next_row();
  table.add("case", {"größe"});
  table.add("us", fixed_cell(-1.5, 2));
  table.divide();
  table.next_row();
  table.add("case", {"=<b>\x1b,"});
  table.add("cause", {"late"});
  return table;
}

TEST(Table, AlignsTextForATerminal) {
  EXPECT_EQ(ragged_table().text(), R"(Times
One use.
case          us  cause
---------  -----  -----
größe      -1.50
---------  -----  -----
=<b>\x1b,         late

)");
}

TEST(Table, KeepsFormulasFromASpreadsheet) {
  EXPECT_EQ(ragged_table().csv(), R"(case,us,cause
größe,-1.50,
"'=<b>\x1b,",,late
)");
}

TEST(Table, KeepsMarkupFromAPage) {
  const std::string html = ragged_table().html();
  EXPECT_THAT(html, HasSubstr("<h2>Times</h2><p>One use.</p>"));
  EXPECT_THAT(html, HasSubstr(R"(<td data-number="-1.5">-1.50</td><td></td></tr>)"
                              "\n</tbody><tbody>"));
  EXPECT_THAT(html, HasSubstr(R"(<td>=&lt;b&gt;\x1b,</td><td></td><td>late</td>)"));
}

TEST(Table, IndentsRowsUnderTheirLabels) {
  Table table;
  table.divide("a label wider than the rows");
  table.next_row();
  table.add("n", count_cell(12));
  EXPECT_EQ(table.text(), "   n\n  --\na label wider than the rows\n  12\n\n");
}

// A user may call a planner "bound", whose column then has the title of another.
TEST(Table, KeepsColumnsOfOneTitleApart) {
  Table table;
  for (const double first : {1, 3}) {
    table.next_row();
    table.add("bound us", count_cell(first));
    table.add("bound us", count_cell(first + 1));
  }
  EXPECT_EQ(table.csv(), "bound us,bound us\n1,2\n3,4\n");
}

TEST(Table, WithoutRowsShowsNothing) {
  EXPECT_EQ(Table("Title").text(), "");
  EXPECT_EQ(Table("Title").html(), "");
}

}  // namespace
}  // namespace npusim
