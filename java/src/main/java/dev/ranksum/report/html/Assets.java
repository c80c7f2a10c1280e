package dev.ranksum.report.html;

import dev.ranksum.data.RanksumException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** The style sheets and scripts that are inlined into the page. */
final class Assets {
  /** The version is the one in pom.xml. */
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private Assets() {}

  static String style(boolean charts) {
    return (charts ? read(UPLOT + "uPlot.min.css") : "") + read("report.css");
  }

  static String chartScript() {
    return read(UPLOT + "uPlot.iife.min.js") + "\n" + read("report.js");
  }

  static String ageScript() {
    return read("age.js");
  }

  private static String read(String name) {
    try (InputStream in = Assets.class.getResourceAsStream(name)) {
      if (in == null) {
        throw RanksumException.unfit("this installation lacks " + name, "Build or unpack it again");
      }
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
