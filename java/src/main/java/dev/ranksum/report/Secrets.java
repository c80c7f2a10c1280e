package dev.ranksum.report;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Keeps what looks like a credential out of results, which get passed around. */
public final class Secrets {
  private static final Pattern NAME =
      Pattern.compile(
          "TOKEN(?!S)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|PRIVATE|BEARER|AUTH"
              + "|(API|ACCESS|LICEN[CS]E)KEY|(^|[_-])(KEYS?|PASS|PWD|JWT|CREDS?)($|[_-])",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern VALUE =
      Pattern.compile(
          "://[^/\\s:@]*:[^/\\s@]+@|-----BEGIN |(?i:\\bbearer \\S|(token|secret|password|sig)=\\S)"
              + "|\\b(gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abp]-|AKIA|eyJ)[\\w-]{16,}");
  private static final Pattern ASSIGNMENT = Pattern.compile("(?<!\\w)([A-Z][A-Z0-9_]*+)=\\S+");

  private Secrets() {}

  /** The variables whose name and value both look harmless. */
  public static Map<String, String> without(Map<String, String> variables) {
    Map<String, String> kept = new LinkedHashMap<>(variables);
    kept.entrySet()
        .removeIf(
            each -> NAME.matcher(each.getKey()).find() || VALUE.matcher(each.getValue()).find());
    return kept;
  }

  /** A command's word, less the value of any {@code NAME=value} that looks secret. */
  public static String masked(String word) {
    return ASSIGNMENT
        .matcher(word)
        .replaceAll(
            found ->
                NAME.matcher(found.group(1)).find() || VALUE.matcher(found.group()).find()
                    ? "$1=..."
                    : "$0");
  }
}
