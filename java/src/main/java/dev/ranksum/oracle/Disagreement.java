package dev.ranksum.oracle;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.RankList;
import dev.ranksum.job.RankNumbers;
import dev.ranksum.job.Ranks;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.IntStream;

/** Finds the first call after which ranks held different bits, and who was in the minority. */
record Disagreement(Ranks ranks, CallLog log) {

  /** Collective. Some rank's digests must differ from rank 0's. */
  Diagnosis locate(LongBuffer digests) {
    ByteBuffer mine = ByteBuffer.allocate(digests.limit() * Long.BYTES);
    mine.asLongBuffer().put(digests.duplicate());
    LongBuffer reference = ByteBuffer.wrap(ranks.broadcast(0, mine.array())).asLongBuffer();
    int position =
        (int)
            RankNumbers.gather(ranks, digests.mismatch(reference))
                .filter(first -> first >= 0)
                .min()
                .orElseThrow();
    List<Long> held = RankNumbers.gather(ranks, digests.get(position)).boxed().toList();
    List<Integer> everyone = IntStream.range(0, ranks.size()).boxed().toList();
    Collection<List<Integer>> camps =
        everyone.stream().collect(groupingBy(held::get, LinkedHashMap::new, toList())).values();
    List<Integer> minority =
        camps.stream()
            .filter(camp -> 2 * camp.size() > ranks.size())
            .flatMap(majority -> everyone.stream().filter(rank -> !majority.contains(rank)))
            .toList();
    CallLog.Entry call = log.near(log.firstOpen(), position).orElseThrow();
    String text =
        "ranks disagree: after call "
            + call.number()
            + (position + Scoreboard.DIGESTS < log.openCalls()
                ? " (or one a multiple of " + Scoreboard.DIGESTS + " later) "
                : " ")
            + (minority.isEmpty()
                ? "they hold " + camps.size() + " different results"
                : "the bits of " + RankList.of(minority) + " differ from the others'")
            + ", though all are within tolerance, as when each rank reduces in its own order ["
            + call.workload()
            + "]";
    List<Integer> seenOn = minority.isEmpty() ? everyone : minority;
    return new Diagnosis(
        Fault.RANKS_DISAGREE,
        List.of(),
        seenOn,
        List.of(),
        call.number(),
        call.workload(),
        -1,
        text);
  }
}
