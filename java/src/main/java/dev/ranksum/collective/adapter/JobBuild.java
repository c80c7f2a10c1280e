package dev.ranksum.collective.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.collective.UserFiles;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.SharedLibrary;
import dev.ranksum.job.RankNumbers;
import dev.ranksum.job.Ranks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Compiles a source once for a job. Rank 0 does it, and sends the library to any host that lacks
 * it, so the others need no compiler, no source and no shared file system.
 */
final class JobBuild {
  /** What rank 0 broadcasts while the compiler runs, so that the wait is not taken for a hang. */
  private static final byte[] STILL_COMPILING = {};

  private static final String BUILT = "BUILT";

  private JobBuild() {}

  /** Collective. */
  static AdapterLibrary load(String file, Ranks ranks, Device device) {
    BuildCache cache = BuildCache.ofUser();
    List<Integer> capabilities =
        RankNumbers.gather(ranks, device.info().computeCapability())
            .mapToObj(Math::toIntExact)
            .filter(capability -> capability > 0)
            .distinct()
            .sorted()
            .toList();
    byte[] news =
        ranks.rank() == 0
            ? ranks.broadcast(0, build(file, capabilities, cache, ranks))
            : STILL_COMPILING;
    while (news.length == 0) {
      news = ranks.broadcast(0, STILL_COMPILING);
    }
    String[] kindAndText = new String(news, UTF_8).split(" ", 2);
    if (!kindAndText[0].equals(BUILT)) {
      throw new RanksumException(
          RanksumException.Kind.valueOf(kindAndText[0]), kindAndText[1], null);
    }
    String key = kindAndText[1];
    share(key, cache, ranks);
    String path = UserFiles.resolve(file).toString();
    return new AdapterLibrary(
        open(cache.fileOf(key), path), path, Map.of("path", path, "sha256", key));
  }

  private static byte[] build(
      String file, List<Integer> capabilities, BuildCache cache, Ranks ranks) {
    try {
      Path source = UserFiles.resolve(file);
      if (!Files.isRegularFile(source)) {
        throw RanksumException.badInput(
            source + (Files.exists(source) ? " is not a file" : " does not exist"));
      }
      String key = cache.build(source, capabilities, () -> ranks.broadcast(0, STILL_COMPILING));
      return (BUILT + " " + key).getBytes(UTF_8);
    } catch (RanksumException e) {
      return (e.kind().name() + " " + e.getMessage()).getBytes(UTF_8);
    }
  }

  private static void share(String key, BuildCache cache, Ranks ranks) {
    boolean lacks = !Files.exists(cache.fileOf(key));
    if (RankNumbers.gather(ranks, lacks ? 1 : 0).sum() > 0) {
      byte[] library = ranks.broadcast(0, ranks.rank() == 0 ? cache.read(key) : new byte[0]);
      if (lacks) {
        cache.store(key, library);
      }
    }
  }

  private static SharedLibrary open(Path library, String source) {
    try {
      return SharedLibrary.open(library.toString());
    } catch (SharedLibrary.LoadException e) {
      throw RanksumException.badInput(
          "%s compiles, but cannot be loaded: %s. Name the libraries that it needs in RANKSUM_COMPILER_FLAGS"
              .formatted(source, e.getMessage()));
    }
  }
}
