package dev.ranksum.report.nccltests;

import com.fasterxml.jackson.core.JacksonException;
import dev.ranksum.data.BadInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.CharBuffer;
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
  private static final int PEEKED = 4096;
  private static final Pattern JSON_OBJECT = Pattern.compile("\\s*\\{\\s*([\"}]|$)");

  private NcclTests() {}

  /** Reads a log or a JSON file; empty for JSON with a format number, which is ranksum's own. */
  public static Optional<RunResult> read(Path file) {
    byte[] bytes = bytes(file);
    RunMerger rounds = new RunMerger();
    try {
      JsonReport.Author author = JsonReport.Author.OTHER;
      try {
        author = startsAsJson(bytes) ? JsonReport.read(text(bytes), rounds) : author;
      } catch (JacksonException e) {
        if (!rounds.showsFailure()) {
          throw e;
        }
        author = JsonReport.Author.NCCL_TESTS;
        rounds.damaged("its JSON breaks off");
      }
      if (author == JsonReport.Author.OTHER) {
        LogReader.read(text(bytes).lines(), endsALine(bytes), rounds);
      }
      return author == JsonReport.Author.RANKSUM ? Optional.empty() : Optional.of(rounds.result());
    } catch (JacksonException e) {
      throw ResultFile.damaged(file, e);
    } catch (IOException e) {
      throw ResultFile.cannotRead(file, e);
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

  private static byte[] bytes(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(LARGEST + 1);
      BadInput.requireSize(file, bytes.length, LARGEST);
      return bytes;
    } catch (IOException e) {
      throw ResultFile.cannotRead(file, e);
    }
  }

  private static BufferedReader text(byte[] bytes) throws IOException {
    boolean utf16 = bytes.length > 1 && bytes[0] + bytes[1] == -3 && bytes[0] * bytes[1] == 2;
    BufferedReader text =
        new BufferedReader(
            new InputStreamReader(
                new ByteArrayInputStream(bytes),
                utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
    text.mark(1);
    if (text.read() != '\uFEFF') {
      text.reset();
    }
    return text;
  }

  private static boolean startsAsJson(byte[] bytes) throws IOException {
    CharBuffer start = CharBuffer.allocate(PEEKED);
    return text(bytes).read(start) > 0 && JSON_OBJECT.matcher(start.flip()).lookingAt();
  }

  /** In little-endian UTF-16, a zero follows the line break. */
  private static boolean endsALine(byte[] bytes) {
    int last = bytes.length - (bytes.length > 1 && bytes[bytes.length - 1] == 0 ? 2 : 1);
    return last >= 0 && (bytes[last] == '\n' || bytes[last] == '\r');
  }
}
