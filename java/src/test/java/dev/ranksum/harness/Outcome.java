package dev.ranksum.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** How a command ended, what it printed, and where its results are. */
public record Outcome(List<String> command, int exitCode, String stdout, String stderr, Path out) {
  /** Asserts the exit code, showing all output if it differs. */
  public Outcome expect(int code) {
    assertThat(exitCode).as("exit code of %s", this).isEqualTo(code);
    return this;
  }

  /** Both streams, stdout first. */
  public String output() {
    return stdout + stderr;
  }

  /** Asserts that the job printed exactly one message, and gives it with the lines after it. */
  public String message() {
    assertThat(stderr.lines().filter(line -> line.startsWith("ranksum: ")))
        .as("messages of %s", this)
        .hasSize(1);
    return stderr.substring(stderr.indexOf("ranksum: "));
  }

  /** The {@code status} of result.json. */
  public String status() {
    return result().path("status").asText();
  }

  /** The parsed result.json. */
  public JsonNode result() {
    try {
      return new ObjectMapper().readTree(out.resolve("result.json").toFile());
    } catch (IOException e) {
      throw new AssertionError("No readable result.json from " + this, e);
    }
  }

  public List<JsonNode> cases() {
    return result().path("cases").valueStream().toList();
  }

  @Override
  public String toString() {
    return String.join(" ", command) + "\n--- stdout\n" + stdout + "--- stderr\n" + stderr;
  }
}
