package dev.ranksum.plan.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.data.JsonInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sha256;
import dev.ranksum.data.Sizes;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Reads a plan of either generation, or refuses it with the JSON path and the cause. */
public final class PlanReader {
  /** Plans that ranksum writes carry this under {@link #FORMAT_KEY}; MSCCL++'s have no version. */
  public static final int FORMAT = 1;

  public static final String FORMAT_KEY = "ranksum_format";

  private static final long MAX_BYTES = 256 * Sizes.MIB;
  private static final int MAX_DEPTH = 64;
  private static final int MAX_TOKENS = 12_000_000;
  private static final String LIMITS =
      "A plan may have %s, %d JSON tokens and %d levels of nesting"
          .formatted(Sizes.format(MAX_BYTES), MAX_TOKENS, MAX_DEPTH);

  private static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxDocumentLength(MAX_BYTES)
                      .maxNestingDepth(MAX_DEPTH)
                      .maxTokenCount(MAX_TOKENS)
                      .build())
              .build());

  private PlanReader() {}

  public static PlanFile read(Path file) {
    MessageDigest digest = Sha256.digest();
    try (InputStream bytes = new DigestInputStream(Files.newInputStream(file), digest)) {
      if (Files.size(file) > MAX_BYTES) {
        throw RanksumException.badInput("the file is too large. " + LIMITS);
      }
      Plan plan = read(bytes);
      return new PlanFile(plan, HexFormat.of().formatHex(digest.digest()));
    } catch (NoSuchFileException e) {
      throw unreadable(file, "there is no such file", e);
    } catch (AccessDeniedException e) {
      throw unreadable(file, "permission to read it is denied", e);
    } catch (IOException | RanksumException e) {
      throw unreadable(file, String.valueOf(e.getMessage()), e);
    }
  }

  public static Plan parse(String json) {
    try {
      return read(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)));
    } catch (IOException e) {
      throw new RanksumException(RanksumException.Kind.BAD_INPUT, e.toString(), e);
    }
  }

  private static RanksumException unreadable(Path file, String cause, Exception e) {
    return new RanksumException(RanksumException.Kind.BAD_INPUT, file + ": " + cause, e);
  }

  private static Plan read(InputStream bytes) throws IOException {
    try (JsonParser parser = MAPPER.createParser(bytes)) {
      try {
        JsonNode root = MAPPER.readTree(parser);
        if (root == null) {
          throw RanksumException.badInput("$: the file is empty");
        }
        if (parser.nextToken() != null) {
          throw RanksumException.badInput("$: not JSON: more text follows the first value");
        }
        return plan(new LocatedJson(root));
      } catch (JsonProcessingException e) {
        throw new RanksumException(RanksumException.Kind.BAD_INPUT, malformed(parser, e), e);
      }
    }
  }

  private static String malformed(JsonParser parser, JsonProcessingException e) {
    String pointer = parser.getParsingContext().pathAsPointer().toString();
    String path = "$" + pointer.replaceAll("/(\\d+)", "[$1]").replace('/', '.');
    String cause;
    if (e instanceof StreamConstraintsException) {
      cause = "past a limit. " + LIMITS;
    } else if (e instanceof JsonEOFException || e.getOriginalMessage().contains("end-of-input")) {
      cause = "the file ends too soon; it may have been cut short";
    } else {
      cause = "not JSON: " + JsonInput.why(e);
    }
    JsonLocation at = parser.currentLocation();
    return "%s (line %d, column %d): %s".formatted(path, at.getLineNr(), at.getColumnNr(), cause);
  }

  private static Plan plan(LocatedJson root) {
    LocatedJson format = root.get(FORMAT_KEY);
    if (format.isPresent() && format.integer(1, Integer.MAX_VALUE) > FORMAT) {
      throw format.refuse(
          "format " + format.shown() + " is newer than this ranksum, which reads " + FORMAT);
    }
    PlanCollective collective = collective(root.get("collective"));
    List<LocatedJson> gpus = root.get("gpus").items(1, Plan.MAX_RANKS);
    boolean old =
        gpus.getFirst().get("inputChunks").isPresent()
            && !gpus.getFirst().get("input_chunks").isPresent();
    PlanHeader header = new PlanHeader(settings(root, collective, old), gpus, old);
    List<Plan.Rank> ranks = new ArrayList<>();
    for (LocatedJson gpu : gpus) {
      RankReader reader =
          old
              ? new OldRankReader(header, ranks.size(), gpu)
              : new NewRankReader(header, ranks.size(), gpu);
      ranks.add(reader.read());
    }
    return new Plan(header.settings(), header.chunks(), List.copyOf(ranks), header.warnings());
  }

  private static PlanCollective collective(LocatedJson name) {
    for (PlanCollective collective : PlanCollective.values()) {
      if (collective.key().equals(name.text())) {
        return collective;
      }
    }
    throw name.refuse(
        name.shown() + " is not supported; only allreduce, allgather and reducescatter are");
  }

  private static Plan.Settings settings(LocatedJson root, PlanCollective collective, boolean old) {
    boolean lowLatency = root.get("protocol").oneOf("LL", "Simple").equals("LL");
    boolean twoHalves = root.get("use_double_scratch_buffer").flagIfAny();
    Plan.Alternation ifAny = old ? Plan.Alternation.PACKETS : Plan.Alternation.EVERYTHING;
    // This does not change what a plan computes, but a wrong value would stop MSCCL++.
    if (root.get("num_threads_per_block").isPresent()) {
      int _ = root.get("num_threads_per_block").integer(1, 1024);
    }
    LocatedJson alignment = root.get("buffer_alignment");
    long least = root.get("min_message_size").bytes(0);
    long most = root.get("max_message_size").bytes(Long.MAX_VALUE);
    if (least > most) {
      throw root.get("min_message_size").refuse("is above max_message_size");
    }
    return new Plan.Settings(
        collective,
        root.get("name").text().replaceAll("\\p{Cntrl}", " "),
        lowLatency,
        root.get("inplace").flag(),
        (old ? lowLatency : twoHalves) ? ifAny : Plan.Alternation.NOTHING,
        root.get("reuse_resources").flagIfAny(),
        alignment.isPresent() ? alignment.integer(1, 1 << 20) : 16,
        least,
        most);
  }
}
