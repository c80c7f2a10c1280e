package dev.ranksum.collective.nccl;

import dev.ranksum.collective.UserFiles;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.SharedLibrary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the library that a back end names. */
final class NcclLoader {
  private static final String SONAME = "libnccl.so.2";

  private static boolean installedIsWanted;
  private static @Nullable NcclLibrary installed;

  private NcclLoader() {}

  /** Notes that {@link #installed} will be called. */
  static synchronized void wantInstalled() {
    installedIsWanted = true;
  }

  /** What a program linked with -lnccl would get. */
  static synchronized NcclLibrary installed() {
    if (installed == null) {
      installed = new NcclLibrary(openInstalled());
    }
    return installed;
  }

  private static SharedLibrary openInstalled() {
    SharedLibrary process = SharedLibrary.process();
    if (missingFrom(process).isEmpty()) {
      return process;
    }
    try {
      if (!isPreloaded()) {
        return SharedLibrary.open(SONAME);
      }
      // A preloaded wrapper of a few calls finds the rest, and its own targets, behind itself.
      SharedLibrary _ = SharedLibrary.openGlobally(SONAME);
      return process;
    } catch (SharedLibrary.LoadException e) {
      throw RanksumException.unfit(
          "cannot load NCCL: " + e.getMessage(),
          "Put its directory in LD_LIBRARY_PATH, or name the file with --backend nccl:PATH");
    }
  }

  /** A file, or a bare name for the loader to search for. */
  static synchronized NcclLibrary at(String path) {
    if (installedIsWanted) {
      // First, or the loader would answer its search with any loaded file of the same soname.
      NcclLibrary _ = installed();
    }
    SharedLibrary library = UserFiles.openLibrary(path, isPreloaded());
    List<String> missing = missingFrom(library);
    if (!missing.isEmpty()) {
      throw RanksumException.badInput(
          path + " does not have NCCL's interface: it lacks " + String.join(", ", missing));
    }
    return new NcclLibrary(library);
  }

  private static boolean isPreloaded() {
    return missingFrom(SharedLibrary.process()).size() < NcclLibrary.REQUIRED.size();
  }

  private static List<String> missingFrom(SharedLibrary library) {
    return NcclLibrary.REQUIRED.stream().filter(name -> library.find(name).isEmpty()).toList();
  }
}
