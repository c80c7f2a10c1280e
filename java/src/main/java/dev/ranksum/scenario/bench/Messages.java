package dev.ranksum.scenario.bench;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.oracle.Placement;
import java.util.List;
import java.util.stream.Stream;

/**
 * What {@code bench} reduces, and in which memory.
 *
 * @param named whether the user named the types or operations, so that a refusal is an error
 * @param registrations each kind of buffer to time
 * @param unalign how many elements past an aligned address the buffers start
 * @param checks 0 to judge nothing; else the fewest passes to judge
 */
public record Messages(
    List<ElementType> types,
    List<ReduceOp> ops,
    boolean named,
    List<Registration> registrations,
    int unalign,
    int checks) {

  Placement placement(boolean inPlace) {
    // Past the oracle's largest offset, the same place within a run of that many elements.
    int offset = unalign == 0 ? 0 : (unalign - 1) % Placement.LARGEST_OFFSET + 1;
    return new Placement(inPlace, offset, offset);
  }

  /** Back ends share the plain buffers, but each registers its own. */
  int bufferSets(int backends) {
    return registrations.stream().mapToInt(each -> each == Registration.PLAIN ? 1 : backends).sum();
  }

  /** The options that repeat one case. */
  List<String> arguments(String backend, ElementType type, ReduceOp op, Registration registration) {
    return List.of(
        "bench",
        "--backend=" + backend,
        "--datatype=" + type.label(),
        "--op=" + op.label(),
        "--local_register=" + registration.flag(),
        "--unalign=" + unalign,
        "--check=" + checks);
  }

  /** What sets a case apart from nccl-tests' default, for its name. */
  List<String> traits(Registration registration) {
    return Stream.of(registration.trait(), unalign == 0 ? "" : "offset " + unalign)
        .filter(trait -> !trait.isEmpty())
        .toList();
  }
}
