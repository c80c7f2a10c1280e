package dev.ranksum.collective.python;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Scratch;

/** Adapters for tests, as values of {@code --backend}. */
final class Adapters {
  private static final String FRAME =
      """
      import contextlib, ctypes, faulthandler, os, time, torch, torch.distributed as dist
      def create(world):
          return Mine(world)
      class Mine:
          def __init__(self, world):
              self.world, self.group, self.calls = world, world.process_group(), 0
          def sum(self, tensor):
              dist.all_reduce(tensor, group=self.group)
              return tensor
          def all_reduce(self, input, output, op):
              if op != "sum" or input.dtype != torch.float32:
                  raise NotImplementedError("only float sums")
              self.calls += 1
      """;

  /** The line of the file on which the body starts. */
  static final long FIRST_LINE = FRAME.lines().count() + 1;

  private Adapters() {}

  /** Takes float sums, and does this with them. */
  static String summing(String name, String body) {
    return summing(name, body, "");
  }

  static String summing(String name, String body, String furtherMethods) {
    return "py:" + Scratch.file(name + ".py", FRAME + body.indent(8) + furtherMethods.indent(4));
  }

  static String example(String name) {
    return "py:" + Installation.home().resolve("examples/" + name + ".py");
  }

  static String profile(String text) {
    return Scratch.file("profile.toml", text).toString();
  }
}
