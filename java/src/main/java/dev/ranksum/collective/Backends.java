package dev.ranksum.collective;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Ranks;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.Set;

/** The back ends, by the names that {@code --backend} takes. */
public final class Backends {
  private static final List<BackendProvider> PROVIDERS =
      ServiceLoader.load(BackendProvider.class, Backends.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  private Backends() {}

  /** Every provider's forms. */
  public static List<String> forms() {
    return PROVIDERS.stream().flatMap(provider -> provider.forms.stream()).toList();
  }

  /** A name up to its colon, which it includes. */
  public static String kind(String name) {
    return name.replaceFirst("(?s):.*", ":").toLowerCase(Locale.ROOT);
  }

  /** One back end. Nothing is loaded until it is used. */
  public static Backend parse(String text) {
    String name = text.strip();
    String kind = kind(name);
    String argument = name.substring(kind.length());
    if (kind.endsWith(":") && argument.isBlank()) {
      throw RanksumException.badInput("the back end '" + name + "' needs a file after the colon");
    }
    return PROVIDERS.stream()
        .filter(provider -> provider.forms.stream().map(Backends::kind).anyMatch(kind::equals))
        .findFirst()
        .orElseThrow(() -> Choices.unknown("back end", name, forms()))
        .factory
        .apply(argument);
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

  /** Collective. Ranks that chose differently would wait for data that never comes. */
  public static void requireSameEverywhere(
      Ranks ranks, String settings, String what, String remedy) {
    List<String> all = ranks.gatherTexts(settings);
    for (int rank = 1; rank < all.size(); rank++) {
      if (!all.get(rank).equals(all.getFirst())) {
        throw RanksumException.unfit(
            "%s and %s have different %s"
                .formatted(ranks.places().getFirst(), ranks.places().get(rank), what),
            remedy);
      }
    }
  }
}
