package dev.ranksum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual is read from an unpacked archive as often as from a clone. */
class ManualTest {
  private static final Pattern LINK = Pattern.compile("\\]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
  private static final Pattern SOURCE_FILE =
      Pattern.compile("`((?:java|cuda|mk|\\.ci)/[\\w./-]+\\.\\w+)`");
  private static final List<String> IN_THE_ARCHIVE =
      List.of(
          "README.md",
          "docs",
          "launch",
          "python",
          "benchmarks",
          "hostfiles",
          "examples",
          "include",
          "results/reference");

  static Stream<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Installation.home().resolve("docs"))) {
      return Stream.concat(
          docs.filter(page -> page.toString().endsWith(".md")),
          Stream.of(Installation.home().resolve("README.md")))
          .toList()
          .stream();
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void aPagePointsOnlyToWhatTheArchiveHolds(Path page) throws IOException {
    String text = Files.readString(page);
    assertThat(SOURCE_FILE.matcher(text).results().map(found -> found.group(1))).isEmpty();
    for (MatchResult link : LINK.matcher(text).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)).normalize();
      assertThat(target).exists();
      assertThat(IN_THE_ARCHIVE)
          .as(link.group())
          .anyMatch(Installation.home().relativize(target)::startsWith);
      if (link.group(2) != null) {
        assertThat(anchors(target)).as(link.group()).contains(link.group(2));
      }
    }
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(
            line -> line.replaceAll("^#+ |[^\\w -]", "").toLowerCase(Locale.ROOT).replace(' ', '-'))
        .toList();
  }

  @Test
  void everyBundledLibraryHasItsLicenceListed() throws IOException {
    String page = Files.readString(Installation.home().resolve("docs/licences.md"));
    try (Stream<Path> files = Files.list(Installation.lib())) {
      assertThat(
              files
                  .map(file -> file.getFileName().toString())
                  .filter(name -> name.endsWith(".jar") && !name.equals("ranksum.jar")))
          .isNotEmpty()
          .allSatisfy(name -> assertThat(page).contains("`" + name.replaceFirst("[-.].*", "")));
    }
  }
}
