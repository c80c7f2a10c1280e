package dev.ranksum.report;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.BadInput;
import dev.ranksum.data.JsonInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Reads and writes result.json. */
public final class ResultFile {
  public static final String NAME = "result.json";

  private static final long LARGEST = 256 * Sizes.MIB;

  private ResultFile() {}

  /**
   * Reads a result file, or the one in a directory. A damaged, foreign or newer file is bad input,
   * with a message that names it.
   */
  public static RunResult read(Path fileOrDirectory) {
    Path file =
        Files.isDirectory(fileOrDirectory) ? fileOrDirectory.resolve(NAME) : fileOrDirectory;
    List<String> journal =
        file.endsWith(NAME) && Files.exists(file)
            ? new Journal(file.resolveSibling("")).lines()
            : List.of();
    return Journal.replay(journal, readVersioned(file, RunResult.class, RunResult.FORMAT));
  }

  /** Reads a JSON object whose {@code format} field must not exceed {@code newest}. */
  public static <T> T readVersioned(Path file, Class<T> type, int newest) {
    try {
      BadInput.requireSize(file, Files.size(file), LARGEST);
      long format = format(file);
      if (format < 1) {
        throw RanksumException.badInput(file + " is not a ranksum result: it has no format number");
      }
      BadInput.requireFormat(file, format, newest);
      // A second "status" or "cases" would silently take the place of the first.
      return ResultJson.MAPPER
          .readerFor(type)
          .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .readValue(file.toFile());
    } catch (JacksonException e) {
      throw damaged(file, e);
    } catch (IOException e) {
      throw cannotRead(file, e);
    }
  }

  public static RanksumException cannotRead(Path file, IOException cause) {
    return RanksumException.badInput("cannot read " + file + ": " + OutputFiles.reason(cause));
  }

  public static RanksumException damaged(Path file, JacksonException cause) {
    return RanksumException.badInput(file + " is damaged" + JsonInput.whereAndWhy(cause));
  }

  private static long format(Path file) throws IOException {
    try (JsonParser json = ResultJson.MAPPER.createParser(Files.newInputStream(file))) {
      if (json.nextToken() == JsonToken.START_OBJECT) {
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
          if (json.nextToken() == JsonToken.VALUE_NUMBER_INT && name.equals("format")) {
            return json.getLongValue();
          }
          json.skipChildren();
        }
      }
      return 0;
    }
  }

  public static void write(RunResult run, Path file) {
    OutputFiles.replace(file, out -> write(run, out));
  }

  /** Indents all but the cases, which take a line each so that grep and diff work on them. */
  private static void write(RunResult run, Writer out) throws IOException {
    RunResult head = run.with(run.command(), List.of());
    ObjectNode fields = ResultJson.MAPPER.valueToTree(head);
    fields.put("status", run.status().label()); // With no cases, the head itself is no pass.
    try (JsonGenerator json = ResultJson.MAPPER.createGenerator(out)) {
      json.setPrettyPrinter(
          new DefaultPrettyPrinter(
                  Separators.createDefaultInstance()
                      .withObjectFieldValueSpacing(Separators.Spacing.AFTER))
              .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
      json.writeStartObject();
      for (Map.Entry<String, JsonNode> field : fields.properties()) {
        if (!field.getKey().equals("cases")) {
          json.writeObjectField(field.getKey(), field.getValue());
        }
      }
      json.writeArrayFieldStart("cases");
      for (CaseResult each : run.cases()) {
        json.writeRawValue(ResultJson.MAPPER.writeValueAsString(each));
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    out.write('\n');
  }
}
