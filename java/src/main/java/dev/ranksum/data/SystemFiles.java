package dev.ranksum.data;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads small files that may be absent, or go at any moment: those of /proc, and heartbeats. */
public final class SystemFiles {
  private SystemFiles() {}

  /** The kernel's name for this machine, which unlike the resolver's cannot block. */
  public static String hostName() {
    return read(Path.of("/proc/sys/kernel/hostname")).strip();
  }

  /** Empty if it cannot be read. Any bytes are taken. */
  public static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException _) {
      return "";
    }
  }
}
