package dev.ranksum.report;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A figure that others have published for a machine, in GB/s.
 *
 * @param route that of one link; null for the bus bandwidth of a large NCCL all-reduce
 * @param ranks with which an all-reduce ran
 */
record PublishedBandwidth(
    String gpu, @Nullable LinkRoute route, int ranks, int nodes, int gbs, String source) {
  private static final String AZURE = "Azure's pass limit, in Azure/azurehpc-health-checks, conf/";
  private static final String AZURE_16G = "at 16 GiB; " + AZURE;
  private static final String STAS = "measured, in stas00/ml-engineering, network/README.md";
  private static final String COREWEAVE = "measured, in coreweave/nccl-tests, README";

  /** Cards with these in their names are on PCIe, and the figures are for boards with NVSwitch. */
  private static final Pattern CARD = Pattern.compile("(?i)PCIe|NVL");

  private static final List<PublishedBandwidth> ALL =
      List.of(
          new PublishedBandwidth("A100", null, 8, 1, 228, AZURE),
          new PublishedBandwidth("H100", null, 8, 1, 460, AZURE_16G),
          new PublishedBandwidth("H200", null, 8, 1, 431, AZURE_16G),
          new PublishedBandwidth("H200", null, 8, 1, 482, "368 without NVLS; " + STAS),
          new PublishedBandwidth("H200", null, 4, 1, 363, STAS),
          new PublishedBandwidth("H100", null, 64, 8, 387, "with SHARP; " + COREWEAVE),
          new PublishedBandwidth("GB200", null, 72, 18, 840, "about, on an NVL72; " + COREWEAVE),
          new PublishedBandwidth("A100", LinkRoute.TO_HOST, 0, 0, 21, AZURE),
          new PublishedBandwidth("A100", LinkRoute.IN_NODE, 0, 0, 238, AZURE),
          new PublishedBandwidth("H100", LinkRoute.TO_HOST, 0, 0, 48, AZURE),
          new PublishedBandwidth("H100", LinkRoute.IN_NODE, 0, 0, 335, AZURE));

  /** Those for this machine: of a route's links, or with no route of an all-reduce. */
  static List<PublishedBandwidth> of(Environment machine, @Nullable LinkRoute route) {
    List<String> models = machine.gpus().stream().map(Environment.Gpu::name).distinct().toList();
    if (models.size() != 1 || CARD.matcher(models.getFirst()).find()) {
      return List.of();
    }
    List<String> words = List.of(models.getFirst().split("[ -]", -1));
    return ALL.stream()
        .filter(one -> one.route == route && words.contains(one.gpu))
        .filter(
            one -> route != null || (one.ranks == machine.ranks() && one.nodes == machine.nodes()))
        .toList();
  }

  String text() {
    return "Published for %s%s: %s GB/s (%s)"
        .formatted(ranks > 0 ? ranks + " " : "", gpu, gbs, source);
  }
}
