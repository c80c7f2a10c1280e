package dev.ranksum.collective.adapter;

import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ContractFile;
import dev.ranksum.collective.UserFiles;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.SharedLibrary;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A loaded adapter. Calls go through cuda/guard.cu, which catches C++ exceptions. */
final class AdapterLibrary {
  /** RANKSUM_ADAPTER_VERSION. */
  private static final int NEWEST_VERSION = 1;

  private static final String PREFIX = "ranksum_";

  private final SharedLibrary library;
  private final String path;
  private final Map<String, String> facts;
  private final NativeFunction guardedText =
      NativeLibraries.open("libranksum-guard.so").function("guardedText");
  private final Map<String, Long> entries = new ConcurrentHashMap<>();
  private final Contract contract;

  static AdapterLibrary at(String path) {
    SharedLibrary library = UserFiles.openLibrary(path, false);
    return new AdapterLibrary(library, path, UserFiles.factsOf(versionOf(library, path)));
  }

  /** {@code path} is what complaints name. */
  AdapterLibrary(SharedLibrary library, String path, Map<String, String> facts) {
    this.library = library;
    this.path = path;
    this.facts = facts;
    int version = versionOf(library, path).callInt();
    if (version < 1 || version > NEWEST_VERSION) {
      throw RanksumException.badInput(
          "%s was built with version %s of ranksum_adapter.h, and this ranksum takes up to version %s. Build it with this one's"
              .formatted(path, version, NEWEST_VERSION));
    }
    if (!has("create") || Collectives.all().stream().noneMatch(each -> has(each.label()))) {
      throw RanksumException.badInput(
          "%s does not define %s with the arguments that ranksum_adapter.h declares"
              .formatted(
                  path,
                  has("create") ? "ranksum_all_reduce or another collective" : "ranksum_create"));
    }
    String declared = has("contract") ? call("contract", 0, 0, 0) : null;
    contract =
        declared == null
            ? Contract.UNDECLARED
            : ContractFile.parse(declared, "the contract of " + path);
  }

  private static NativeFunction versionOf(SharedLibrary library, String path) {
    return library
        .find(PREFIX + "adapter_version")
        .orElseThrow(
            () ->
                RanksumException.badInput(
                    path
                        + " is not an adapter: it does not include ranksum_adapter.h. `ranksum starter mine.cu` writes one"));
  }

  Map<String, String> facts() {
    return facts;
  }

  Contract contract() {
    return contract;
  }

  /** Functions are named without their prefix, here and below. */
  boolean has(String function) {
    return entry(function) != 0;
  }

  /** Calls a function that it {@link #has}, and gives its text, or that of what it threw. */
  @Nullable String call(String function, long a, long b, long c) {
    long text = guardedText.callDirect(entry(function), a, b, c, 0, 0, 0, 0, 0, 0, 0, 0);
    return text == 0 ? null : NativeFunction.stringAt(text);
  }

  RanksumException failure(String function, String subject, String text) {
    String message = "%s%s of %s failed%s: %s".formatted(PREFIX, function, path, subject, text);
    return new RanksumException(RanksumException.Kind.UNFIT, message, null);
  }

  private long entry(String function) {
    Long known = entries.get(function);
    if (known == null) {
      known = library.find(PREFIX + function).map(found -> found.entry().address()).orElse(0L);
      entries.put(function, known);
    }
    return known;
  }
}
