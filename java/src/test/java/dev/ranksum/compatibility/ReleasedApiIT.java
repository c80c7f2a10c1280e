package dev.ranksum.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Programs written against release 0.1 keep working. The stored files came from that release. */
@Tag("jdk")
class ReleasedApiIT {
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  /** The stored text is what {@code javap -protected} printed for the classes of docs/api.md. */
  @Test
  void everySignatureRemainsAndNoInterfaceAsksForMore() throws IOException {
    List<String> classes = List.of(stored("signatures.txt").split("(?<=\n}\n)"));
    assertThat(classes).hasSizeGreaterThan(25);
    for (String text : classes) {
      List<String> released = text.lines().toList();
      String header = released.getFirst().replace(" {", "");
      String name = header.replaceFirst(".*?(class|interface) ([\\w.$]+).*", "$2");
      List<String> today =
          run("javap", "-protected", "-cp", CLASS_PATH, name).lines().skip(1).toList();
      assertThat(today.getFirst()).startsWith(header);
      assertThat(today).as(name).containsAll(released.subList(1, released.size()));
      assertThat(today)
          .as(name)
          .filteredOn(line -> line.contains(" abstract "))
          .isSubsetOf(released);
    }
  }

  @Test
  void aProgramThatUsesTheWholeApiCompilesAndPrintsTheSame() throws IOException {
    Path source = Scratch.file("WholeApi.java", stored("WholeApi.java.txt"));
    run("javac", "-cp", CLASS_PATH, source.toString());
    String printed =
        Launch.ranks(2)
            .in(source.getParent())
            .env("RANKSUM_MAIN", "WholeApi")
            .env("RANKSUM_CLASSPATH", ".")
            .run(Installation.device())
            .expect(0)
            .stdout();
    assertThat(printed).isEqualTo(stored("WholeApi.out"));
  }

  private static String run(String tool, String... arguments) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    int code = ToolProvider.findFirst(tool).orElseThrow().run(out, out, arguments);
    assertThat(code).as(text.toString()).isZero();
    return text.toString();
  }

  private static String stored(String name) throws IOException {
    try (InputStream in = ReleasedApiIT.class.getResourceAsStream("/release-0.1/" + name)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
