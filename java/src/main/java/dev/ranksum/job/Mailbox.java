package dev.ranksum.job;

import dev.ranksum.job.MonitorMessage.Mail;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** A process's mail over the bootstrap sockets. What one rank sends another arrives in order. */
final class Mailbox {
  private final Map<List<Integer>, Queue<byte[]>> arrived = new ConcurrentHashMap<>();
  private final int ranksPerProcess;
  private final Consumer<Mail> toLeader;

  Mailbox(int ranksPerProcess, Consumer<Mail> toLeader) {
    this.ranksPerProcess = ranksPerProcess;
    this.toLeader = toLeader;
  }

  void send(Mail mail) {
    mail.split(
        rank -> rank / ranksPerProcess == mail.from() / ranksPerProcess,
        (here, part) -> (here ? (Consumer<Mail>) this::deliver : toLeader).accept(part));
  }

  void deliver(Mail mail) {
    mail.to().forEach(to -> arrivals(mail.from(), to).add(mail.bytes()));
  }

  Queue<byte[]> arrivals(int from, int to) {
    return arrived.computeIfAbsent(List.of(from, to), _ -> new ConcurrentLinkedQueue<>());
  }
}
