package dev.ranksum.report.nccltests;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.report.Json;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads a file from nccl-tests as a run of {@code bench} on the back end {@code nccl}. */
public final class NcclTests {
  static final String BACKEND = "nccl";
  static final String MARK = "from_nccl_tests";

  private static final int LARGEST = (int) (64 * Sizes.MIB);
  private static final int LONGEST_LINE = 2000;
  private static final Pattern JSON_OBJECT = Pattern.compile("\\s*\\{");

  private NcclTests() {}

  /** Reads a log or a JSON file; empty for JSON with a format number, which is ranksum's own. */
  public static Optional<RunResult> read(Path file) {
    String text = text(file);
    Rows rows = new Rows();
    try {
      if (JSON_OBJECT.matcher(text).lookingAt()) {
        JsonNode root = Json.MAPPER.readTree(text);
        if (root.has("format")) {
          return Optional.empty();
        }
        JsonReport.read(root, rows);
      } else {
        Log.read(
            text.lines()
                .map(line -> line.substring(0, Math.min(line.length(), LONGEST_LINE)))
                .toList(),
            rows);
      }
      return Optional.of(rows.result());
    } catch (JacksonException e) {
      throw ResultFile.damaged(file, e);
    } catch (RanksumException e) {
      throw RanksumException.badInput(file + ": " + e.getMessage());
    }
  }

  public static boolean made(RunResult run) {
    return run.details().containsKey(MARK);
  }

  /** Under a command of its own, so that no chart holds both their times and bench's. */
  public static RunResult apartFromBench(RunResult run) {
    return run.with("nccl-tests", run.cases());
  }

  private static String text(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(LARGEST + 1);
      if (bytes.length > LARGEST) {
        throw RanksumException.badInput(file + " is over the limit of " + Sizes.format(LARGEST));
      }
      boolean utf16 = bytes.length > 1 && bytes[0] + bytes[1] == -3 && bytes[0] * bytes[1] == 2;
      return new String(bytes, utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8)
          .replace("\uFEFF", "")
          .replace('\u00A0', ' ');
    } catch (IOException e) {
      throw ResultFile.cannotRead(file, e);
    }
  }
}
