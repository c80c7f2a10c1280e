package dev.ranksum.cli;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.scenario.sweep.cases.Axis;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose the collectives. */
final class CollectiveOptions {
  @Option(
      names = "--collective",
      paramLabel = "LIST",
      description =
          "all_reduce (default), all_gather, reduce_scatter, broadcast, alltoall, ...; a list, or all.")
  @Nullable String collective;

  @Option(
      names = {"-r", "--root"},
      paramLabel = "RANK",
      description = "The root, where a collective has one; a list, or all.")
  @Nullable String root;

  List<Collective> collectives() {
    return parse(collective);
  }

  static List<Collective> parse(@Nullable String collective) {
    return CaseOptions.list(
        Objects.requireNonNullElse(collective, "all_reduce").replace('-', '_'),
        Collectives.all().toArray(Collective[]::new),
        Collectives::parse);
  }

  /** Empty for all. */
  List<Integer> roots(List<Integer> otherwise) {
    return root == null
        ? otherwise
        : CaseOptions.list(
            root, new Integer[0], text -> Axis.ROOT.parse().apply(text.strip()).getFirst());
  }
}
