package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import java.util.List;
import java.util.Queue;

/**
 * One rank's messages over the bootstrap sockets: memory handles, and all else if MPI is absent.
 */
record MailExchange(Mailbox mailbox, int rank, RankWatch watch, Backoff backoff)
    implements Exchange {

  void send(List<Integer> to, byte[] bytes) {
    mailbox.send(new MonitorMessage.Mail(rank, to, bytes));
  }

  byte[] receive(int from) {
    Queue<byte[]> arrivals = mailbox.arrivals(from, rank);
    watch.await(from, backoff, () -> !arrivals.isEmpty());
    return arrivals.remove();
  }

  @Override
  public byte[] swap(int to, int from, Purpose purpose, byte[] out) {
    send(List.of(to), new Codec.Writer().number(purpose.signature()).bytes(out).done());
    Codec.Reader in = new Codec.Reader(receive(from));
    purpose.requireSame(in.number(), from);
    return in.bytes();
  }
}
