package dev.ranksum.collective.plan;

import dev.ranksum.data.Sizes;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * One rank's traffic on port channels in a launch, and its place in pinned memory.
 *
 * <p>The verifier gives the requests in waves, each of which needs only those before it. A wave is
 * one round of messages, and a second one answers its flushes. Every message has a mailbox and a
 * buffer of its own, and a kernel ends only after its last round, so nothing needs credits.
 */
final class PortRounds {
  /** A launch number, then that launch's chunk size; alone in a cache line. */
  static final int MAILBOX_BYTES = 64;

  /** The mailbox in which the kernel says that a launch has begun. */
  static final long START = 0;

  /** A request, or the answer to a flush; a transfer's data lies from {@code firstChunk} on. */
  record Message(Step step, int peer, long mailbox, int firstChunk) {}

  /** The proxy fills the mailbox {@code done} when all of these messages have moved. */
  record Round(boolean answers, List<Message> sends, List<Message> receives, long done) {}

  private final int rank;
  private final List<Round> rounds = new ArrayList<>();
  private long mailboxEnd = START + MAILBOX_BYTES;
  private int chunks;

  PortRounds(List<List<Step>> waves, int rank) {
    this.rank = rank;
    for (List<Step> wave : waves) {
      add(wave, false);
      add(wave.stream().filter(Step.Flush.class::isInstance).toList(), true);
    }
  }

  private void add(List<Step> requests, boolean answers) {
    List<Message> sends = new ArrayList<>();
    List<Message> receives = new ArrayList<>();
    for (Step request : requests) {
      Channel channel = answers ? channelOf(request).reversed() : channelOf(request);
      if (channel.from() == rank) {
        sends.add(message(request, channel.to()));
      } else if (channel.to() == rank) {
        receives.add(message(request, channel.from()));
      }
    }
    if (!sends.isEmpty() || !receives.isEmpty()) {
      rounds.add(new Round(answers, sends, receives, nextMailbox()));
    }
  }

  private Message message(Step step, int peer) {
    int firstChunk = chunks;
    chunks += step instanceof Step.Transfer transfer ? transfer.size() : 0;
    return new Message(step, peer, nextMailbox(), firstChunk);
  }

  private long nextMailbox() {
    mailboxEnd += MAILBOX_BYTES;
    return mailboxEnd - MAILBOX_BYTES;
  }

  private static Channel channelOf(Step request) {
    return switch (request) {
      case Step.Transfer transfer -> transfer.channel();
      case Step.Signal signal -> signal.channel();
      case Step.Flush flush -> flush.channel();
      default -> throw new IllegalStateException("not a request: " + request.site());
    };
  }

  List<Round> list() {
    return rounds;
  }

  long dataOffset() {
    return Sizes.roundUp(mailboxEnd, 256);
  }

  long bytes(long chunkBytes) {
    return dataOffset() + chunks * chunkBytes;
  }
}
