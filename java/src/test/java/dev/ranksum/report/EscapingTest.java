package dev.ranksum.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.xml.parsers.DocumentBuilderFactory;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.w3c.dom.Document;

/** Host names, paths and environment values stay text in every form. */
class EscapingTest {
  private static final Pattern TAG = Pattern.compile("</?\\w+|<!--|(?<=\") [\\w-]+=\"");

  @Provide
  Arbitrary<String> texts() {
    return Arbitraries.of(
            "<script>",
            "</script>",
            "<!--",
            "]]>",
            "&amp;",
            "\" onload=\"",
            "'",
            ",",
            "=1+1",
            "-",
            "@",
            " ",
            "\n",
            "\r",
            "\t",
            "\0",
            "\033[2J",
            "\uD800",
            "\uFFFF",
            "é",
            "😀",
            "\\",
            "$1")
        .list()
        .ofMinSize(1)
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  private static Path runWith(String text) {
    Path directory = Scratch.directory();
    Environment environment =
        Samples.twoRanks(text)
            .hosts(List.of(text, text))
            .commandLine(List.of(text))
            .library(text, Map.of("path", text))
            .variables(Map.of("NCCL_DEBUG", text))
            .build();
    ResultRecorder recorder =
        ResultRecorder.start(directory, "bench", environment, ReportFormat.chosen(true, true));
    recorder.warn(text);
    recorder.links(List.of(new Link(0, 1, Status.PASS, 1.0, 1.0, text)));
    recorder.add(
        CaseResult.of(text).name(text).failure(Status.WRONG, Failure.of(text, text, text)).build());
    recorder.add(Samples.timed(text, 8, 1));
    recorder.add(Samples.timed(text, 16, 2));
    recorder.finish();
    return directory;
  }

  @Property(tries = 40)
  void textAddsNoMarkupToThePage(@ForAll("texts") String text) {
    assertThat(tags(runWith(text))).isEqualTo(tags(runWith("plain")));
  }

  private static List<String> tags(Path run) {
    return TAG.matcher(Samples.text(ReportFormat.HTML.in(run)))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  @Property(tries = 40)
  void anXmlParserReadsTheTextBack(@ForAll("texts") String text) throws Exception {
    Document xml =
        DocumentBuilderFactory.newDefaultInstance()
            .newDocumentBuilder()
            .parse(ReportFormat.JUNIT.in(runWith(text)).toFile());

    assertThat(xml.getElementsByTagName("testcase").getLength()).isEqualTo(3);
    assertThat(xml.getElementsByTagName("failure").item(0).getTextContent())
        .isEqualTo(Words.printable(text + "\nRepeat with: " + text));
  }

  @Property(tries = 40)
  void aCsvCellIsWholeAndNoFormula(@ForAll("texts") String text) throws IOException {
    List<Map<String, String>> rows =
        new CsvMapper()
            .readerForMapOf(String.class)
            .with(CsvSchema.emptySchema().withHeader())
            .<Map<String, String>>readValues(Samples.text(ReportFormat.CSV.in(runWith(text))))
            .readAll();

    assertThat(rows).extracting(row -> row.get("status")).containsExactly("wrong", "pass", "pass");
    assertThat(rows.getFirst().get("backend"))
        .isIn(Words.printable(text), "'" + Words.printable(text))
        .doesNotMatch("(?s)\\s*[=+@-].*");
  }
}
