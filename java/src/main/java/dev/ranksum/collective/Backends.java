package dev.ranksum.collective;

import dev.ranksum.collective.ll.LlBackend;
import dev.ranksum.collective.mpi.MpiBackend;
import dev.ranksum.collective.nccl.NcclBackend;
import dev.ranksum.collective.plan.PlanBackend;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The back ends, by the names that {@code --backend} takes. */
public final class Backends {
  private static final List<String> KNOWN = List.of("ll", "nccl", "nccl:PATH", "mpi", "plan:FILE");

  private Backends() {}

  /** One back end. Nothing is loaded until it is used. */
  public static Backend parse(String text) {
    String name = text.strip();
    int colon = name.indexOf(':');
    String kind = (colon < 0 ? name : name.substring(0, colon + 1)).toLowerCase(Locale.ROOT);
    String file = name.substring(kind.length());
    if (colon >= 0 && file.isBlank()) {
      throw RanksumException.badInput("the back end '" + name + "' needs a file after the colon");
    }
    return switch (kind) {
      case "ll" -> new LlBackend();
      case "nccl" -> NcclBackend.installed();
      case "nccl:" -> NcclBackend.at(file);
      case "mpi" -> new MpiBackend();
      case "plan:" -> new PlanBackend(name, file);
      default -> throw Choices.unknown("back end", name, KNOWN);
    };
  }

  /** A comma-separated list, with no back end twice. */
  public static List<Backend> parseList(String text) {
    List<Backend> backends = Arrays.stream(text.split(",", -1)).map(Backends::parse).toList();
    Set<String> seen = new HashSet<>();
    for (Backend backend : backends) {
      if (!seen.add(backend.name())) {
        throw RanksumException.badInput("the back end '" + backend.name() + "' is named twice");
      }
    }
    return backends;
  }
}
