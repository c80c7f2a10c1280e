package dev.ranksum.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A rank that does what its arguments say, to show what the launcher makes of it. */
public final class ProbeRank {
  private ProbeRank() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    switch (args[0]) {
      case "print" -> {
        for (int i = 1; i < args.length; i++) {
          System.out.println(args[i] + "=" + System.getenv(args[i]));
        }
      }
      case "host" -> System.out.print(Files.readString(Path.of("/proc/sys/kernel/hostname")));
      case "cores" -> System.out.println(Runtime.getRuntime().availableProcessors());
      case "verdict" -> {
        Files.writeString(Path.of(System.getenv("RANKSUM_VERDICT_FILE")), args[1]);
        System.exit(Integer.parseInt(args[2]));
      }
      case "wait" -> {
        System.out.println("waiting");
        Thread.sleep(Duration.ofMinutes(2));
      }
      default -> throw new IllegalStateException("a crash, for which java returns 1");
    }
  }
}
