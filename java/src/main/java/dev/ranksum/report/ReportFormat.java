package dev.ranksum.report;

import dev.ranksum.report.history.Archive;
import dev.ranksum.report.html.ReportPage;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;

/** The forms of a result that can be written beside result.json. */
public enum ReportFormat {
  JUNIT("junit.xml"),
  CSV("result.csv"),
  HTML("report.html");

  private final String fileName;

  ReportFormat(String fileName) {
    this.fileName = fileName;
  }

  /** The page, which every run writes, and the forms that were asked for. */
  public static Set<ReportFormat> chosen(boolean junit, boolean csv) {
    Set<ReportFormat> forms = EnumSet.of(HTML);
    if (junit) {
      forms.add(JUNIT);
    }
    if (csv) {
      forms.add(CSV);
    }
    return forms;
  }

  String fileName() {
    return fileName;
  }

  public Path in(Path directory) {
    return directory.resolve(fileName);
  }

  void write(RunResult run, Path directory) {
    Path file = in(directory);
    switch (this) {
      case JUNIT -> OutputFiles.replace(file, out -> JUnitXml.write(run, out));
      case CSV -> OutputFiles.replace(file, out -> Csv.write(run, out));
      case HTML -> ReportPage.write(Archive.of(directory, run), file);
    }
  }
}
