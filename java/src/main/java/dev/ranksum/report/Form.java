package dev.ranksum.report;

import java.nio.file.Path;

/** The forms of a result that can be written beside result.json. */
public enum Form {
  JUNIT("junit.xml"),
  CSV("result.csv"),
  HTML("report.html");

  private final String fileName;

  Form(String fileName) {
    this.fileName = fileName;
  }

  public Path in(Path directory) {
    return directory.resolve(fileName);
  }
}
