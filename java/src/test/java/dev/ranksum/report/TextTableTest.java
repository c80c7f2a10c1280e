package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TextTableTest {
  @Test
  void rowsAreLaidOutAsTheHeadingIsDrawn() {
    TextTable table = new TextTable("[name  ] [  time]  [n]  back end (algorithm)");

    assertThat(table.heading()).isEqualTo("name     time  n  back end (algorithm)");
    assertThat(table.row("a", 1.5, null, "50% $1")).isEqualTo("a        1.50  -  50% $1");
  }

  @Test
  void fittedColumnsAreAsWideAsTheirCells() {
    assertThat(TextTable.fitted(List.of(List.of("size", "us"), List.of("8", "10.25"))))
        .containsExactly("size     us", "   8  10.25");
  }
}
