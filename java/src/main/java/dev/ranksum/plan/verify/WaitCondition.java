package dev.ranksum.plan.verify;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.List;

/** What a block can be waiting for. */
sealed interface WaitCondition {
  String describe();

  record Packets(Operand chunk, int lane) implements WaitCondition {
    @Override
    public String describe() {
      return "packets in " + chunk;
    }
  }

  record Signal(Channel channel) implements WaitCondition {
    @Override
    public String describe() {
      return "a signal on " + channel;
    }
  }

  record Arrival(int rank, int barrier) implements WaitCondition {
    @Override
    public String describe() {
      return "another block at barrier " + barrier;
    }
  }

  /** The packets that a data task writes. */
  static List<Packets> packetsFrom(Task task, List<Lane> lanes) {
    Step.Data step = (Step.Data) task.step();
    List<Packets> sent = new ArrayList<>();
    for (Operand to : step.destinations()) {
      for (int j = 0; to.packets() && j < step.size(); j++) {
        for (int lane = 0; lane < lanes.size(); lane++) {
          if (lanes.get(lane).isIn(task, j)) {
            sent.add(new Packets(to.plus(j), lane));
          }
        }
      }
    }
    return sent;
  }
}
